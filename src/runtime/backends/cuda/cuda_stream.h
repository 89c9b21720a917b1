#pragma once

#include "runtime/backends/cuda/cuda_driver.h"
#include "runtime/core/backend.h"

namespace wavekiln::cuda {

struct CudaKernel final : backend::Kernel {
  Handle function = nullptr;
};

// A non-blocking one, so that it is independent of the process's other streams.
Result<std::shared_ptr<backend::Stream>> create_cuda_stream(Context cuda);

}  // namespace wavekiln::cuda
