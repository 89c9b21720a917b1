// The time of a small copy within the device, beside one whose direction HIP has to work out.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>

#include "timing.h"

namespace {

constexpr int copies = 20'000;
constexpr std::size_t bytes = 256;

void copy_often(char* memory, hipMemcpyKind kind) {
  for (int count = 0; count < copies; ++count) {
    if (hipMemcpyAsync(memory + bytes, memory, bytes, kind) != hipSuccess) std::abort();
  }
  if (hipDeviceSynchronize() != hipSuccess) std::abort();
}

}  // namespace

int main() {
  char* memory = nullptr;
  if (hipMalloc(&memory, 2 * bytes) != hipSuccess) return 1;
  const auto [named, found] = median_cpu_seconds(
      7, [&] { copy_often(memory, hipMemcpyDeviceToDevice); },
      [&] { copy_often(memory, hipMemcpyDefault); });
  std::printf("A copy as DeviceToDevice %5.2f us   as Default %5.2f us   ratio %5.2f\n",
              named * 1e6 / copies, found * 1e6 / copies, named / found);
}
