#pragma once

#include "wavekiln/runtime.h"

namespace wavekiln {

// HIP's own checks of a launch, in its order, and then the arguments against the kernel's.
Result<> check_launch(const DeviceInfo& device, const KernelInfo& kernel,
                      const LaunchConfig& config, std::span<const Argument> arguments);

}  // namespace wavekiln
