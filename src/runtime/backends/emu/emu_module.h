#pragma once

#include "emu/dispatch/kernel.h"
#include "runtime/backends/emu/emu_device.h"

namespace wavekiln {

struct EmuKernel final : backend::Kernel {
  const emu::Kernel* code = nullptr;  // It lasts as long as the module.
};

Result<std::shared_ptr<backend::Module>> load_emu_module(EmuDevice& device, const TargetId& target,
                                                         CodeObject object);

}  // namespace wavekiln
