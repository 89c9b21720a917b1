// Times hiprtc on one line: the first time, on the same line again, on another line, and with a new
// value of a macro, as a tuner would.
#include <hip/hiprtc.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

namespace {

double milliseconds_to_compile(const std::string& factor, std::vector<const char*> options = {}) {
  const std::string source =
      "__global__ void scale(float* x) { x[threadIdx.x] *= " + factor + "; }";
  options.insert(options.begin(), "--gpu-architecture=gfx906");
  const auto start = std::chrono::steady_clock::now();
  hiprtcProgram program = nullptr;
  if (hiprtcCreateProgram(&program, source.c_str(), "scale.hip", 0, nullptr, nullptr) !=
          HIPRTC_SUCCESS ||
      hiprtcCompileProgram(program, static_cast<int>(options.size()), options.data()) !=
          HIPRTC_SUCCESS) {
    std::exit(1);
  }
  return std::chrono::duration<double, std::milli>(std::chrono::steady_clock::now() - start)
      .count();
}

}  // namespace

int main() {
  std::printf("first %6.0f ms", milliseconds_to_compile("2"));
  std::printf("   again %6.0f ms", milliseconds_to_compile("2"));
  std::printf("   another %6.0f ms", milliseconds_to_compile("3"));
  std::printf("   a macro %6.0f ms", milliseconds_to_compile("SCALE_BY", {"-DSCALE_BY=4"}));
  std::printf("   its next value %6.0f ms\n",
              milliseconds_to_compile("SCALE_BY", {"-DSCALE_BY=5"}));
}
