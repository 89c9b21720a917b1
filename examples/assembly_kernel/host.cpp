// Launches a kernel that it only declares. The definition comes from an assembly file.
#include <hip/hip_runtime.h>

#include <array>
#include <cstdio>
#include <cstdlib>

__global__ void vector_square(float* squares, const float* values, size_t count);

static void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "%s\n", hipGetErrorName(status));
  std::exit(1);
}

int main() {
  std::array<float, 5> numbers{{1, 2, 3, 4, 5}};
  float* values = nullptr;
  float* squares = nullptr;
  check(hipMalloc(&values, sizeof numbers));
  check(hipMalloc(&squares, sizeof numbers));
  check(hipMemcpy(values, numbers.data(), sizeof numbers, hipMemcpyHostToDevice));

  hipLaunchKernelGGL(vector_square, 1, 64, 0, nullptr, squares, values, numbers.size());
  check(hipGetLastError());

  check(hipMemcpy(numbers.data(), squares, sizeof numbers, hipMemcpyDeviceToHost));
  for (const float number : numbers) std::printf("%g ", number);
  std::puts("");
}
