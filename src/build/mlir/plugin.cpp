// For `mlir-opt --load-pass-plugin`. It shares that program's MLIR and LLVM.
#include <mlir/IR/BuiltinOps.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Tools/Plugins/PassPlugin.h>

#include "build/mlir/passes.h"
#include "formats/target/target_id.h"
#include "support/text.h"
#include "wavekiln/version.h"

namespace wavekiln::lowering {
namespace {

using namespace mlir;
namespace cl = llvm::cl;

struct GpuToHsaco : PassWrapper<GpuToHsaco, OperationPass<ModuleOp>> {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(GpuToHsaco)

  GpuToHsaco() = default;
  GpuToHsaco(const GpuToHsaco& other) : PassWrapper(other) {}

  [[nodiscard]] StringRef getArgument() const override { return "gpu-to-hsaco"; }
  [[nodiscard]] StringRef getDescription() const override {
    return "Compile each gpu.module into a gpu.binary with an AMD code object";
  }
  void getDependentDialects(DialectRegistry& registry) const override {
    OpPassManager passes(ModuleOp::getOperationName());
    std::ignore = parsePassPipeline("rocdl-attach-target", passes);
    passes.getDependentDialects(registry);
  }

  void runOnOperation() override {
    if (const auto known = chip.empty() ? Result(TargetId{}) : TargetId::parse(chip.getValue());
        !known) {
      emit(getOperation(), known.error());
      return signalPassFailure();
    }
    const CompileOptions options{
        .target = chip, .opt_level = level, .code_object_version = version, .use_cache = cache};
    if (!compile_gpu_modules(getOperation(), options)) signalPassFailure();
  }

  Option<std::string> chip{*this, "chip",
                           cl::desc("A target id (default: each module's #rocdl.target)")};
  Option<int> level{*this, "O", cl::desc("0 to 3"), cl::init(3)};
  Option<int> version{*this, "code-object-version", cl::desc("3 to 6"), cl::init(0)};
  Option<bool> cache{*this, "cache", cl::desc("Use wavekiln's cache"), cl::init(true)};
};

// It takes the options of gpu-to-hsaco, and hands them on.
LogicalResult build_pipeline(OpPassManager& passes, StringRef options,
                             function_ref<LogicalResult(const Twine&)> fail) {
  GpuToHsaco last;
  if (failed(last.initializeOptions(options, fail))) return failure();
  if (last.chip.empty()) return fail("gpu-lower-to-rocdl-pipeline needs a chip, as in chip=gfx942");
  const Result<TargetId> target = TargetId::parse(last.chip.getValue());
  if (!target) return fail(target.error().to_string());
  return parsePassPipeline(
      cat(outline_pipeline(), ", ", device_pipeline(target->to_string()).value(), ", gpu-to-hsaco{",
          options.str(), "}, ", host_pipeline()),
      passes);
}

void register_all() {
  register_host_rewrites();
  register_device_rewrites();
  PassRegistration<GpuToHsaco>();
  registerPassPipeline("gpu-lower-to-rocdl-pipeline", "Lower a whole GPU program for mlir-runner",
                       build_pipeline, [](auto /*describe*/) {});
}

}  // namespace
}  // namespace wavekiln::lowering

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" WAVEKILN_API mlir::PassPluginLibraryInfo mlirGetPassPluginInfo() {
  static const std::string version(wavekiln::version());
  return {MLIR_PLUGIN_API_VERSION, "wavekiln", version.c_str(), wavekiln::lowering::register_all};
}
