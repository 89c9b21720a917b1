// Applies the rules to a whole file. It takes the loader's steps, but goes on where a load would
// stop, and without a device it takes them for every entry.
#pragma once

#include <optional>

#include "diagnose/finding.h"
#include "formats/container/device_file.h"
#include "formats/target/rocm_release.h"

namespace wavekiln {

struct Question {
  std::optional<TargetId> device;
  std::optional<RocmRelease> rocm;
  // As HIP is given them. In a host file, where the compiler does that, a C++ name serves too.
  std::vector<std::string> kernels;
};

struct Examination {
  Findings findings;  // In the file's order.
  std::size_t objects = 0;
  std::size_t kernels = 0;
};

// Uses every core, and shows its progress on a terminal.
Examination examine(const DeviceFile& file, const Question& question);

}  // namespace wavekiln
