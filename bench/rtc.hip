// Times hiprtc on one line: the first time, on the same line again, and on another line.
#include <hip/hiprtc.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

double milliseconds_to_compile(int factor) {
  const std::string source =
      "__global__ void scale(float* x) { x[threadIdx.x] *= " + std::to_string(factor) + "; }";
  const char* option = "--gpu-architecture=gfx906";
  const auto start = std::chrono::steady_clock::now();
  hiprtcProgram program = nullptr;
  if (hiprtcCreateProgram(&program, source.c_str(), "scale.hip", 0, nullptr, nullptr) !=
          HIPRTC_SUCCESS ||
      hiprtcCompileProgram(program, 1, &option) != HIPRTC_SUCCESS) {
    std::exit(1);
  }
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

int main() {
  const double first = milliseconds_to_compile(2);
  const double again = milliseconds_to_compile(2);
  std::printf("first %6.0f ms   again %6.0f ms   another %6.0f ms\n", first, again,
              milliseconds_to_compile(3));
}
