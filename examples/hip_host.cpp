// A plain HIP program that knows nothing of wavekiln. It links the vendor's libamdhip64.
//   wavekiln build examples/saxpy.ll --target gfx906 -o saxpy.hsaco
//   wavekiln run --device emu:gfx906 -- example-hip-host saxpy.hsaco
#include <hip/hip_runtime_api.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <vector>

namespace {

void check(hipError_t status) {
  if (status == hipSuccess) return;
  std::fprintf(stderr, "HIP error %d: %s\n", status, hipGetErrorString(status));
  std::exit(1);
}

void* upload(const std::vector<float>& values) {
  void* address = nullptr;
  check(hipMalloc(&address, values.size() * sizeof(float)));
  check(hipMemcpy(address, values.data(), values.size() * sizeof(float), hipMemcpyHostToDevice));
  return address;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) {
    std::fputs("usage: example-hip-host saxpy.hsaco\n", stderr);
    return 2;
  }
  hipModule_t module = nullptr;
  hipFunction_t saxpy = nullptr;
  check(hipModuleLoad(&module, argv[1]));
  check(hipModuleGetFunction(&saxpy, module, "saxpy"));

  int count = 1000;
  float a = 3;
  std::vector<float> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  std::vector<float> result(count, 1);
  void* x = upload(numbers);
  void* y = upload(result);

  std::array<void*, 4> arguments{&a, static_cast<void*>(&x), static_cast<void*>(&y), &count};
  check(hipModuleLaunchKernel(saxpy, 4, 1, 1, 256, 1, 1, 0, nullptr, arguments.data(), nullptr));
  check(hipMemcpy(result.data(), y, count * sizeof(float), hipMemcpyDeviceToHost));
  check(hipFree(x));
  check(hipFree(y));
  check(hipModuleUnload(module));

  for (int i = 0; i < count; ++i) {
    if (result[i] == a * numbers[i] + 1) continue;
    std::printf("y[%d] is %g\n", i, result[i]);
    return 1;
  }
  std::printf("all %d results are right\n", count);
}
