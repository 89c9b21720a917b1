// The time of a hipModuleGetFunction that fails, beside one that succeeds. A library such as
// rocBLAS asks each of its modules in turn, so most of its calls fail.
#include <hip/hip_runtime_api.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "timing.h"

namespace {

constexpr int kernels = 200;
constexpr int repeats = 200;

// As bench/run names them.
std::vector<std::string> names_from(int first) {
  std::vector<std::string> names;
  for (int number = first; number < first + kernels; ++number) {
    const std::string digits = std::to_string(number);
    names.push_back('k' + std::string(399 - digits.size(), '0') + digits);
  }
  return names;
}

void look_up(hipModule_t module, const std::vector<std::string>& names, hipError_t expected) {
  hipFunction_t function = nullptr;
  for (int repeat = 0; repeat < repeats; ++repeat) {
    for (const std::string& name : names) {
      if (hipModuleGetFunction(&function, module, name.c_str()) != expected) std::abort();
    }
  }
}

}  // namespace

int main(int count, char** arguments) {
  hipModule_t module = nullptr;
  if (count != 2 || hipModuleLoad(&module, arguments[1]) != hipSuccess) return 1;
  const auto present = names_from(1);
  const auto absent = names_from(1001);
  const auto [miss, hit] = median_cpu_seconds(
      7, [&] { look_up(module, absent, hipErrorNotFound); },
      [&] { look_up(module, present, hipSuccess); });
  constexpr double to_microseconds = 1e6 / (kernels * repeats);
  std::printf("A lookup that fails %5.2f us   one that succeeds %5.2f us   ratio %5.2f\n",
              miss * to_microseconds, hit * to_microseconds, miss / hit);
}
