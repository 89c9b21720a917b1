#include <cstdio>

#include "build/cc/compiler.h"
#include "build/cc/driver.h"
#include "support/exit_status.h"
#include "support/file.h"
#include "support/try.h"

namespace wavekiln::cc {
namespace {

constexpr const char* help = R"(Stand in for hipcc, and take kernels in assembly too
Usage: wavekiln cc [OPTIONS] FILES...      or, as one word, wavekiln-cc

Files:
  .hip .cpp .cc .cxx .cu       HIP
  .s .S .ll .bc, device .o     Kernels that a HIP source declares and launches
  .c .o .a .so                 As for any compiler

Options, besides all of clang's:
  --offload-arch=ID[,ID...]    The targets; also --amdgpu-target (default: the cards here, else gfx906)
  -mcode-object-version=N      3 to 6 (default: one that the installed HIP loads)
  --rocm-path=DIR              The ROCm to use (default: $ROCM_PATH, $HIP_PATH, /opt/rocm, /usr;
                               wavekiln's own headers come before a ROCm 5 in /usr)
  --device-libs=DIR            The folder of ocml.bc, if not in a usual place
  --llvm DIR                   Compile and assemble with this LLVM build
  -fopenmp                     With --offload-arch, offload OpenMP's target regions
  --genco                      Write only the device code, for hipModuleLoad
  --emit-stubs                 Write the kernels' stubs, registration and bundle as one host object
  --strict, -Werror            Fail on any error that `wavekiln check` would report
  --no-check                   Do not look for missing waits and the like

Examples:
  wavekiln cc --offload-arch=gfx942 main.hip -o main
  wavekiln cc --offload-arch=gfx801 -save-temps -c kernel.hip
  wavekiln cc --offload-arch=gfx801 host.cpp kernel.s -o prog
  cmake -DCMAKE_CXX_COMPILER=wavekiln-cc -DGPU_TARGETS=gfx942 ..
)";

Result<> run(const Words& words) {
  remember_pipes();
  if (words.empty())
    return Diagnostic{Status::invalid_argument, "usage", "there is nothing to compile",
                      "see `wavekiln cc --help`"};
  if (words.size() > 1 || (words[0] != "--help" && words[0] != "-h"))
    return drive(TRY(parse_arguments(words)));
  std::fputs(help, stdout);
  return {};
}

}  // namespace
}  // namespace wavekiln::cc

int main(int argc, char** argv) {
  using namespace wavekiln;
  try {
    const Result<> result = cc::run({argv + 1, argv + argc});
    if (result) return 0;
    if (result.error().rule != cc::reported_by_clang)
      std::fprintf(stderr, "%s\n", result.error().to_string().c_str());
    return exit_status(result.error().status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error[system-error]: %s\n", error.what());
    return 1;
  }
}
