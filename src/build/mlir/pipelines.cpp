#include "build/mlir/passes.h"
#include "formats/target/target_id.h"
#include "formats/target/vendor.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::lowering {

std::string outline_pipeline() {
  return "wavekiln-simplify, convert-linalg-to-loops, scf-forall-to-for, "
         "convert-parallel-loops-to-gpu, gpu-launch-sink-index-computations, gpu-kernel-outlining";
}

namespace {

// The same for host and device.
constexpr std::string_view to_scalar_loops =
    "convert-vector-to-scf{full-unroll}, convert-complex-to-standard, expand-strided-metadata, "
    "lower-affine, ";

}  // namespace

Result<std::string> device_pipeline(const std::string& target) {
  constexpr std::string_view to_branches = "convert-scf-to-cf, convert-vector-to-llvm, ";
  constexpr std::string_view tidy = ", reconcile-unrealized-casts)";
  if (vendor_of(target) == Vendor::nvidia) {
    return cat("gpu.module(convert-nvgpu-to-nvvm, ", to_scalar_loops,
               "wavekiln-prepare-kernels{wave-size=32}, ", to_branches,
               "convert-gpu-to-nvvm, convert-nvvm-to-llvm", tidy);
  }
  const Processor& processor = *TRY(TargetId::parse(target)).processor;
  // MLIR knows no generic targets, so it is told of the first processor that runs the code.
  const std::string chipset =
      cat("chipset=gfx", processor.major, processor.minor, hex(processor.stepping).substr(2));
  // MLIR 22 takes all of GFX9 to have float atomic adds, but knows that GFX10 has none.
  const char* float_adds = processor.major == 9 && !processor.has_agprs()
                               ? "amdgpu-emulate-atomics{chipset=gfx1030}, "
                               : "";
  return cat("gpu.module(", float_adds, "amdgpu-emulate-atomics{", chipset,
             "}, amdgpu-resolve-strided-metadata, ", to_scalar_loops,
             "wavekiln-prepare-kernels{amd wave-size=", processor.has_wave32 ? 32 : 64,
             "}, convert-arith-to-amdgpu{", chipset, "}, ", to_branches, "convert-gpu-to-rocdl{",
             chipset, " runtime=HIP}", tidy);
}

std::string host_pipeline() {
  return cat(
      "wavekiln-order-streams, ", to_scalar_loops,
      "async-func-to-async-runtime, async-to-async-runtime, async-runtime-ref-counting, "
      "convert-async-to-llvm, convert-scf-to-cf, convert-vector-to-llvm, convert-math-to-llvm, "
      "convert-math-to-libm, gpu-to-llvm, convert-to-llvm, reconcile-unrealized-casts");
}

}  // namespace wavekiln::lowering
