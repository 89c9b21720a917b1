// An emulator that a program checks or profiles by itself, with no command around it.
#pragma once

#include "observe/options.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

struct WatchedEmulator {
  Device device;
  // Waits for the device, and gives its findings and profiles so far, as JSON.
  std::function<std::string()> report;
};

// The model is as for Emulator::open.
Result<WatchedEmulator> open_watched_emulator(std::string_view model,
                                              const observe::Options& options);

}  // namespace wavekiln
