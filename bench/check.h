#pragma once

#include <hip/hip_runtime_api.h>

#include <stdexcept>

inline void check(hipError_t status) {
  if (status != hipSuccess) throw std::runtime_error(hipGetErrorName(status));
}
