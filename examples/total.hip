// Adds up 96 ones in a tree, and gets 64. No access is out of bounds, and nothing races.
#include <hip/hip_runtime.h>

#include <cstdio>

constexpr int count = 96;

__global__ void total(int* result) {
  __shared__ int sums[count];
  const int own = static_cast<int>(threadIdx.x);
  sums[own] = 1;
  for (int half = count / 2; half > 0; half /= 2) {
    __syncthreads();
    if (own < half) {
      sums[own] += sums[own + half];
    }
  }
  if (own == 0) {
    *result = sums[0];
  }
}

int main() {
  int* result = nullptr;
  if (hipMallocManaged(&result, sizeof(int)) != hipSuccess) return 1;
  total<<<1, count>>>(result);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("the total is %d\n", *result);
  return hipFree(result) == hipSuccess ? 0 : 1;
}
