// Reverses an array through shared memory, with two mistakes that a card would seldom show.
#include <hip/hip_runtime.h>

__global__ void reverse(int* values) {
  __shared__ int tile[128];
  tile[threadIdx.x] = values[threadIdx.x];
  // A barrier belongs here.
  values[threadIdx.x] = tile[127 - threadIdx.x];
}

int main() {
  constexpr size_t bytes = 127 * sizeof(int);
  int* values = nullptr;
  if (hipMalloc(&values, bytes) != hipSuccess || hipMemset(values, 0, bytes) != hipSuccess)
    return 1;
  reverse<<<1, 128>>>(values);
  return hipFree(values) == hipSuccess ? 0 : 1;
}
