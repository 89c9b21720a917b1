// For `clang -fpass-plugin` and `ld.lld --load-pass-plugin`.
#include <llvm/Config/llvm-config.h>
#include <llvm/IR/Module.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Plugins/PassPlugin.h>

#include "build/compile/llvm/workarounds.h"

namespace {

struct RefuseVersion : llvm::PassInfoMixin<RefuseVersion> {
  static llvm::PreservedAnalyses run(llvm::Module& module, llvm::ModuleAnalysisManager& /*all*/) {
    if (const llvm::Function* function = wavekiln::misled_by_apertures(module)) {
      module.getContext().emitError(
          "'" + function->getName() +
          "' takes the address of a local or shared variable, which LLVM 22 compiles wrongly for "
          "GFX8 from code object v5 on; use -mcode-object-version=4");
    }
    const auto clustered = llvm::find_if(module, wavekiln::has_fixed_clusters);
    if (clustered != module.end() && wavekiln::declared_version(module) < 6) {
      module.getContext().emitError("'" + clustered->getName() +
                                    "' has a size of cluster, which only code object v6 records; "
                                    "use -mcode-object-version=6");
    }
    return llvm::PreservedAnalyses::all();
  }
  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming)
};

void add_passes(llvm::PassBuilder& builder) {
  wavekiln::add_workarounds(builder);
  builder.registerOptimizerLastEPCallback(
      [](llvm::ModulePassManager& passes, auto...) { passes.addPass(RefuseVersion()); });
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" [[gnu::visibility("default")]] llvm::PassPluginLibraryInfo llvmGetPassPluginInfo() {
  return {LLVM_PLUGIN_API_VERSION, "wavekiln-workarounds", LLVM_VERSION_STRING, add_passes};
}
