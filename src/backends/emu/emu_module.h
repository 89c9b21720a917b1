#pragma once

#include "backends/emu/emu_device.h"
#include "emu/loader/kernel.h"

namespace wavekiln {

struct EmuKernel final : backend::Kernel {
  const emu::Kernel* code = nullptr;  // The module's.
};

Result<std::shared_ptr<backend::Module>> load_emu_module(EmuDevice& device, const TargetId& target,
                                                         CodeObject object);

}  // namespace wavekiln
