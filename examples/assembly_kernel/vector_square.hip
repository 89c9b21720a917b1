#include <hip/hip_runtime.h>

__global__ void vector_square(float* squares, const float* values, size_t count) {
  const size_t index = blockIdx.x * blockDim.x + threadIdx.x;
  if (index < count) squares[index] = values[index] * values[index];
}
