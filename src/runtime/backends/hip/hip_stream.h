#pragma once

#include "runtime/backends/hip/hip_library.h"
#include "runtime/core/backend.h"

namespace wavekiln::hip {

struct HipKernel final : backend::Kernel {
  Function function = nullptr;
};

// A non-blocking one, so that it is independent of the process's other streams.
Result<std::shared_ptr<backend::Stream>> create_hip_stream(Context hip);

}  // namespace wavekiln::hip
