// From the segments of a region to LLVM's IR, for one narrow group.
#pragma once

#include "emu/codegen/semantic_library.h"
#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

Result<> build_region(const Request& request, SemanticLibrary& library, llvm::Module& module);

}  // namespace wavekiln::emu::jit
