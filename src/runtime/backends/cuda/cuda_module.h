#pragma once

#include "runtime/backends/cuda/cuda_driver.h"
#include "runtime/core/backend.h"

namespace wavekiln::cuda {

Result<std::shared_ptr<backend::Module>> load_cuda_module(Context cuda, const DeviceInfo& device,
                                                          ByteView image, std::string_view name);

}  // namespace wavekiln::cuda
