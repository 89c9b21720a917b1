#include <hip/hip_runtime.h>

__device__ int total;

extern "C" __global__ void count() { atomicAdd(&total, 1); }

extern "C" __global__ void reverse(int* values, int waits) {
  __shared__ int tile[128];
  tile[threadIdx.x] = values[threadIdx.x];
  if (waits != 0) __syncthreads();
  values[threadIdx.x] = tile[127 - threadIdx.x];
}
