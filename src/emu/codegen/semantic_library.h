// The semantic functions as LLVM's IR. See ir/fusion.h.
#pragma once

#include <llvm/ADT/StringMap.h>
#include <llvm/IR/Module.h>

#include "wavekiln/result.h"

namespace wavekiln::emu::jit {

// Why a request gets no code.
Diagnostic refusal(std::string reason);

// The two members of one OneLane.
struct SemanticFunction {
  llvm::Function* value = nullptr;
  llvm::Function* flag = nullptr;
};

class SemanticLibrary {
 public:
  explicit SemanticLibrary(llvm::LLVMContext& context);

  // By the name of its type_info.
  Result<SemanticFunction> find(std::string_view type_name);

 private:
  struct Entry {
    SemanticFunction members;
    bool is_ambiguous = false;  // Two files each have a function of their own by that name.
  };

  std::unique_ptr<llvm::Module> module_;  // Bodies are read when they are first needed.
  llvm::StringMap<Entry> entries_;
};

}  // namespace wavekiln::emu::jit
