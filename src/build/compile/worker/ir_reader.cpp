#include "build/compile/worker/ir_reader.h"

#include <llvm/Bitcode/BitcodeReader.h>
#include <llvm/IR/Constants.h>
#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/InstrTypes.h>
#include <llvm/IR/Verifier.h>
#include <llvm/IRReader/IRReader.h>
#include <llvm/Linker/Linker.h>
#include <llvm/Support/SourceMgr.h>

#include "build/compile/llvm/workarounds.h"
#include "build/compile/worker/ir_repair.h"
#include "build/compile/worker/report.h"
#include "support/text.h"

namespace wavekiln {
namespace {

constexpr llvm::StringLiteral version_flag = "amdhsa_code_object_version";

class Reporter : public llvm::DiagnosticHandler {
 public:
  explicit Reporter(Outcome& outcome) : outcome_(outcome) {}

  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    // Remarks are asked for with -mllvm, and go to the log.
    if (diagnostic.getSeverity() == llvm::DS_Remark) return false;
    record(outcome_, from_llvm(diagnostic));
    return true;
  }

 private:
  Outcome& outcome_;
};

std::optional<TargetId> target_named_in(const llvm::Module& module) {
  for (const llvm::Function& function : module) {
    TargetId target{find_processor(function.getFnAttribute("target-cpu").getValueAsString())};
    if (target.processor == nullptr) continue;
    target.apply_llvm_features(function.getFnAttribute("target-features").getValueAsString());
    return target;
  }
  return std::nullopt;
}

Claims claims_of(const llvm::Module& module, const std::string& name) {
  Claims claims{.input = name, .target = target_named_in(module), .can_retarget = true};
  claims.version = declared_version(module);
  const llvm::Function* hidden_arguments = module.getFunction("llvm.amdgcn.implicitarg.ptr");
  if (hidden_arguments != nullptr && !hidden_arguments->use_empty()) {
    // With no version given, its offsets are those that LLVM 22 itself would use.
    if (claims.version == 0) claims.version = 5;
    claims.version = std::max(claims.version, 4);
    claims.tie_to_argument_layout();
  }
  if (llvm::any_of(module, has_fixed_clusters)) claims.version = claims.oldest_version = 6;
  return claims;
}

}  // namespace

void report_into(Outcome& outcome, llvm::LLVMContext& context) {
  context.setDiagnosticHandler(std::make_unique<Reporter>(outcome));
}

Result<IrModule> read_ir(const Input& input, llvm::LLVMContext& context, const char* triple_name) {
  const llvm::Triple triple(triple_name);
  // The parser needs the layout already, for default alignments.
  const llvm::ParserCallbacks callbacks(
      [&](llvm::StringRef, llvm::StringRef) { return triple.computeDataLayout(); });
  llvm::SMDiagnostic problem;
  auto module = llvm::parseIR({input.contents, input.name}, problem, context, callbacks);
  if (!module) return from_llvm(problem, "syntax");

  const llvm::Triple& given = module->getTargetTriple();
  if (given.getArch() != llvm::Triple::UnknownArch && given.getArch() != triple.getArch()) {
    return compile_error(
        "wrong-triple",
        cat("this IR is for ", quote(given.str()), ", not an ", triple.isNVPTX() ? "NVIDIA" : "AMD",
            " GPU"),
        cat("emit it for ", triple_name,
            given.isNVPTX() ? ", or give a target such as sm_90" : ", or remove its target triple"),
        input.name);
  }
  module->setTargetTriple(triple);
  if (triple.isAMDGCN()) move_to_gpu_address_spaces(*module);

  Diagnostic invalid = compile_error("invalid-ir", "the IR breaks LLVM's rules",
                                     "correct what is listed above", input.name);
  llvm::raw_string_ostream detail(invalid.detail);
  if (llvm::verifyModule(*module, &detail)) return invalid;
  return IrModule{claims_of(*module, input.name), std::move(module)};
}

Result<std::unique_ptr<llvm::Module>> link_ir(std::vector<IrModule> modules, int version,
                                              Outcome& outcome) {
  std::unique_ptr<llvm::Module> linked;
  for (auto& [claims, module] : modules) {
    if (version != 0) module->setModuleFlag(llvm::Module::Error, version_flag, 100 * version);
    if (!linked) {
      linked = std::move(module);
    } else if (llvm::Linker::linkModules(*linked, std::move(module))) {
      const std::string why = outcome.error ? outcome.error->message : "it cannot be linked";
      const bool is_duplicate = why.find("multiply defined") != std::string::npos;
      return compile_error(is_duplicate ? "duplicate-symbol" : "link-failed", why,
                           is_duplicate ? "rename one of the definitions, or make it internal"
                                        : "make the inputs with the same settings",
                           claims.input);
    }
  }
  return linked;
}

bool includes_files(const llvm::Module& module) {
  const auto includes = [](llvm::StringRef text) {
    return text.contains_insensitive(".include") || text.contains_insensitive(".incbin");
  };
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      const auto* call = llvm::dyn_cast<llvm::CallBase>(&instruction);
      if (call == nullptr || !call->isInlineAsm()) continue;
      if (includes(llvm::cast<llvm::InlineAsm>(call->getCalledOperand())->getAsmString()))
        return true;
    }
  }
  return includes(module.getModuleInlineAsm());
}

}  // namespace wavekiln
