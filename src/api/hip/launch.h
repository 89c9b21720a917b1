#pragma once

#include "api/hip/operation.h"

namespace wavekiln::hip {

// HIP takes either a pointer to each argument, or `extra`, which names one block with them all.
struct LaunchArguments {
  void** pointers = nullptr;
  void** extra = nullptr;
};

// HIP's runtime calls take only the host's address of a registered kernel.
Result<> refuse_if_handle(const void* function);

// For a hipFunction_t, or the host's address of a registered kernel.
Result<std::shared_ptr<FunctionState>> find_kernel(Process& process, DeviceState& device,
                                                   const void* function);

Result<Launch> make_launch(Process& process, DeviceState& device, const void* function,
                           const LaunchConfig& config, LaunchArguments arguments);

// Saturates, so that an absurd size is refused instead of wrapping.
inline std::uint32_t lds_size(Size bytes) { return std::min<Size>(bytes, UINT32_MAX); }

}  // namespace wavekiln::hip
