// With mix.hip, a program that has two bundles.
#include <hip/hip_runtime.h>

#include <cstdio>

void launch_mix(unsigned* out);

// NOLINTNEXTLINE(misc-use-internal-linkage)
extern "C" __global__ void apart(unsigned* out) { out[5] = 1000; }

int main() {
  unsigned* out = nullptr;
  if (hipMallocManaged(&out, 6 * sizeof *out) != hipSuccess) return 1;
  launch_mix(out);
  apart<<<1, 1>>>(out);
  if (hipDeviceSynchronize() != hipSuccess) return 1;
  std::printf("%u %u %u %u %u %u\n", out[0], out[1], out[2], out[3], out[4], out[5]);
}
