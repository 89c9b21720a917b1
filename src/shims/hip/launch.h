#pragma once

#include "shims/hip/process.h"

namespace wavekiln::hip {

// HIP takes either a pointer to each argument, or `extra`, which names one block with them all.
struct LaunchArguments {
  void** pointers = nullptr;
  void** extra = nullptr;
};

Reply launch(Process& process, Function function, const LaunchConfig& config, Stream stream,
             LaunchArguments arguments);

// Saturates, so that an absurd size is refused instead of wrapping.
inline std::uint32_t lds_size(std::size_t bytes) {
  return std::min<std::size_t>(bytes, UINT32_MAX);
}

}  // namespace wavekiln::hip
