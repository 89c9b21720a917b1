// From a request to LLVM's IR.
#pragma once

#include "emu/codegen/semantic_library.h"
#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// Adds a function of the type Handler to the module.
Result<> build_chain(const Request& request, SemanticLibrary& library, llvm::Module& module);

}  // namespace wavekiln::emu::jit
