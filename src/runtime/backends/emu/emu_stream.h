#pragma once

#include "emu/interpreter/global_wave_sync.h"
#include "runtime/backends/emu/emu_device.h"

namespace wavekiln {

// A launch that another runtime has prepared.
struct ReadyLaunch {
  emu::DispatchPacket packet;
  const emu::Kernel* kernel;
  emu::GlobalWaveSync* global_sync;  // Null unless it is cooperative.
  // These two are called on the stream's thread. The first says whether the launch is still wanted.
  std::function<bool()> on_begin;
  std::function<void(const Result<>&)> on_end;
};

class EmuStream : public backend::Stream {
 public:
  virtual Result<> dispatch(ReadyLaunch launch) = 0;
};

std::shared_ptr<EmuStream> make_emu_stream(EmuDevice& device, std::shared_ptr<emu::Queue> queue);

}  // namespace wavekiln
