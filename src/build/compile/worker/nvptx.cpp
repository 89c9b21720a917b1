#include "build/compile/worker/nvptx.h"

#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include <mutex>

#include "build/compile/llvm/back_end.h"
#include "build/compile/worker/device_libs.h"
#include "build/compile/worker/ir_reader.h"
#include "build/compile/worker/ir_repair.h"
#include "build/compile/worker/llvm_flags.h"
#include "build/compile/worker/report.h"
#include "formats/target/vendor.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Result<Machine> machine_for(const std::string& target) {
  static std::once_flag once;
  std::call_once(once, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  const llvm::Triple triple(nvptx_triple);
  std::string unused;
  const std::unique_ptr<llvm::MCSubtargetInfo> subtarget(
      llvm::TargetRegistry::lookupTarget(triple, unused)->createMCSubtargetInfo(triple, "", ""));
  std::vector<std::string> known;
  for (const auto& processor : subtarget->getAllProcessorDescriptions())
    known.emplace_back(processor.Key);
  if (!llvm::is_contained(known, target)) {
    return Diagnostic{Status::invalid_argument, "unknown-target",
                      cat("there is no target ", quote(target)), "use one of " + join(known)};
  }
  // Left to itself, LLVM takes the oldest PTX that knows the target, which lacks many intrinsics.
  const unsigned number = TRY(NvidiaTarget::parse(target)).number;
  return Machine{target, number <= 90 && number != 88 ? "+ptx80" : ""};
}

// The driver defines these.
bool is_system_call(std::string_view name) {
  return name == "vprintf" || name == "malloc" || name == "free" || name == "__assertfail" ||
         name == "__nvvm_reflect";
}

Result<> link_libdevice(llvm::Module& module, const Job& job, Outcome& outcome) {
  const auto missing = [&] {
    std::vector<std::string> names = undefined_functions(module);
    std::erase_if(names, is_system_call);
    return names;
  };
  if (!missing().empty() && !job.libdevice.empty())
    TRY(link_library(module, job.libdevice, outcome));
  if (job.last_stage < Stage::assembly || missing().empty()) return {};

  const std::string name = missing().front();
  if (name.starts_with("__nv_") && job.libdevice.empty()) {
    return compile_error(
        "no-toolkit",
        cat("the code calls ", quote(name), ", but the CUDA toolkit's libdevice was not found"),
        "give the toolkit's folder with --toolkit", module.getModuleIdentifier());
  }
  return compile_error("undefined-symbol", cat("nothing defines ", quote(name)),
                       "check the name, or add the file that defines it to the inputs",
                       module.getModuleIdentifier());
}

}  // namespace

Result<std::string> compile_to_ptx(const Job& job, Outcome& outcome) {
  const Machine machine = TRY(machine_for(job.target));
  TRY(apply_llvm_flags(job.llvm_flags));
  outcome.target = job.target;
  llvm::LLVMContext context;
  report_into(outcome, context);
  std::vector<IrModule> modules;
  for (const Input& input : job.inputs) {
    if (input.language != Language::ir)
      return bad_option(cat(quote(input.name), " is PTX, and cannot be linked"),
                        "build it by itself");
    modules.push_back(TRY(read_ir(input, context, nvptx_triple)));
  }
  const auto module = TRY(link_ir(std::move(modules), /*version=*/0, outcome));
  TRY(promote_to_kernels(*module, job.kernels));
  if (job.last_stage == Stage::assembly) TRY(require_a_kernel(*module));
  TRY(link_libdevice(*module, job, outcome));
  for (llvm::Function& function : *module) {
    function.removeFnAttr("target-cpu");
    function.removeFnAttr("target-features");
  }
  std::string code = generate_code(*module, job, machine);
  if (outcome.error) return *outcome.error;
  return code;
}

}  // namespace wavekiln
