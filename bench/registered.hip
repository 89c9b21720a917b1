// How the time grows with the number of ranges that a program registers, uses and unregisters.
#include <hip/hip_runtime.h>

#include <cstdio>
#include <vector>

#include "check.h"
#include "timing.h"

__global__ void mark(char** ranges) { *ranges[blockIdx.x] = 1; }

namespace {

constexpr unsigned few = 2'000;
constexpr std::size_t range_bytes = 4096;

void use_ranges(unsigned count) {
  std::vector<char> memory(count * range_bytes);
  char** ranges = nullptr;
  check(hipHostMalloc(&ranges, count * sizeof *ranges));
  for (unsigned index = 0; index < count; ++index) {
    ranges[index] = &memory[index * range_bytes];
    check(hipHostRegister(ranges[index], range_bytes, hipHostRegisterDefault));
  }
  mark<<<count, 1>>>(ranges);
  check(hipDeviceSynchronize());
  for (unsigned index = 0; index < count; ++index) check(hipHostUnregister(ranges[index]));
  check(hipHostFree(static_cast<void*>(ranges)));
}

}  // namespace

int main() {
  const auto [tenfold, plain] =
      median_cpu_seconds(5, [] { use_ranges(10 * few); }, [] { use_ranges(few); });
  std::printf("%u registered ranges %6.1f ms   %u of them %6.1f ms   ratio %5.2f\n", 10 * few,
              tenfold * 1e3, few, plain * 1e3, tenfold / plain);
}
