#include "build/compile/worker/device_libs.h"

#include <llvm/IR/Constants.h>
#include <llvm/IR/Module.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>
#include <llvm/Transforms/IPO/Internalize.h>

#include <algorithm>
#include <filesystem>

#include "build/compile/device_libs_path.h"
#include "build/compile/worker/report.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {

namespace fs = std::filesystem;

std::vector<std::string> undefined_functions(const llvm::Module& module) {
  std::vector<std::string> names;
  for (const llvm::Function& function : module) {
    if (function.isDeclaration() && !function.isIntrinsic() && !function.use_empty()) {
      names.push_back(function.getName().str());
    }
  }
  return names;
}

Result<bool> link_library(llvm::Module& module, const fs::path& file, Outcome& outcome) {
  llvm::SMDiagnostic problem;
  auto library = llvm::getLazyIRFileModule(file.string(), problem, module.getContext());
  if (!library) return from_llvm(problem, "no-device-libs");
  const bool helps = std::ranges::any_of(undefined_functions(module), [&](const auto& name) {
    const llvm::Function* function = library->getFunction(name);
    return function != nullptr && !function->isDeclaration() && !function->hasLocalLinkage();
  });
  if (!helps) return false;

  // The library's own flags describe its build, and would clash with the module's.
  if (llvm::NamedMDNode* flags = library->getModuleFlagsMetadata())
    library->eraseNamedMetadata(flags);
  library->setTargetTriple(module.getTargetTriple());
  library->setDataLayout(module.getDataLayout());
  const auto internalize = [](llvm::Module& linked, const llvm::StringSet<>& imported) {
    llvm::internalizeModule(linked, [&](const llvm::GlobalValue& value) {
      return !imported.contains(value.getName());
    });
  };
  if (llvm::Linker::linkModules(module, std::move(library), llvm::Linker::LinkOnlyNeeded,
                                internalize)) {
    return compile_error("link-failed", cat("cannot link ", quote(file.string())),
                         "use device libraries built with LLVM 22 or older");
  }
  outcome.dependencies.push_back(file);
  return true;
}

namespace {

bool is_core_function(const std::string& name) {
  return name.starts_with("__ocml_") || name.starts_with("__ockl_");
}

void define_control_constants(llvm::Module& module, const CodeSettings& settings) {
  const Processor& processor = *settings.target.processor;
  const bool wave64 = settings.wave64 || !processor.has_wave32;
  const std::pair<llvm::StringRef, unsigned> constants[] = {
      {"__oclc_ISA_version", processor.isa_version()},
      {"__oclc_ABI_version", settings.version * 100},
      {"__oclc_wavefrontsize64", wave64},
      {"__oclc_wavefrontsize_log2", wave64 ? 6 : 5},
      {"__oclc_correctly_rounded_sqrt32", 1},
      {"__oclc_daz_opt", 0},
      {"__oclc_finite_only_opt", 0},
      {"__oclc_unsafe_math_opt", 0},
  };
  for (const auto& [name, value] : constants) {
    llvm::GlobalVariable* global = module.getGlobalVariable(name);
    if (global == nullptr || !global->getValueType()->isIntegerTy()) continue;
    // The IR's own choice stands, except that the version has just been settled.
    if (global->hasInitializer() && name != "__oclc_ABI_version") continue;
    global->setInitializer(llvm::ConstantInt::get(global->getValueType(), value));
    global->setConstant(true);
    global->setLinkage(llvm::GlobalValue::InternalLinkage);
  }
}

Result<> link_libraries(llvm::Module& module, const fs::path& folder, Outcome& outcome) {
  // The libraries call each other both ways.
  for (bool progress = true; std::exchange(progress, false);) {
    for (const char* file : device_libs_files) {
      const std::vector<std::string> missing = undefined_functions(module);
      if (missing.empty()) return {};
      // The language libraries are large, and define none of the core functions.
      const bool is_core_library = std::string_view(file).starts_with("oc");
      if (!is_core_library && std::ranges::all_of(missing, is_core_function)) continue;
      std::error_code ignored;
      if (!fs::exists(folder / file, ignored)) continue;
      progress |= TRY(link_library(module, folder / file, outcome));
    }
  }
  return {};
}

}  // namespace

Result<> link_device_libs(llvm::Module& module, const Job& job, const CodeSettings& settings,
                          Outcome& outcome) {
  const std::vector<std::string> missing = undefined_functions(module);
  const auto core = std::ranges::find_if(missing, is_core_function);
  const auto folder = find_device_libs(
      job.device_libs_folders, cat("the IR calls ", quote(core != missing.end() ? *core : ""),
                                   ", but ROCm's device libraries"));
  if (folder) {
    TRY(link_libraries(module, folder.value(), outcome));
  } else if (core != missing.end()) {
    return folder.error();
  }
  define_control_constants(module, settings);
  return {};
}

}  // namespace wavekiln
