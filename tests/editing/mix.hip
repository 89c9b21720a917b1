// Two kernels with all that an edit can upset: branches, a call, and the addresses of variables.
#include <hip/hip_runtime.h>

#include <cstdio>

// NOLINTBEGIN(misc-use-internal-linkage)
__constant__ unsigned table[4];

__device__ __attribute__((noinline)) unsigned scramble(unsigned value) {
  return value * 7 + table[value & 3];
}

extern "C" __global__ void mix(unsigned* out, int rounds) {
  if (threadIdx.x >= 4) return;
  unsigned value = threadIdx.x;
  for (int round = 0; round < rounds; ++round)
    value = (scramble(value) ^ 0x12345) + table[round & 3];
  out[threadIdx.x] = value;
}

extern "C" __global__ void beside(unsigned* out) { out[4] = scramble(table[2]); }

void launch_mix(unsigned* out) {
  const unsigned values[] = {11, 22, 33, 44};
  if (hipMemcpyToSymbol(table, values, sizeof values) != hipSuccess) std::puts("no table");
  mix<<<1, 128>>>(out, 3);
  beside<<<1, 1>>>(out);
}
// NOLINTEND(misc-use-internal-linkage)
