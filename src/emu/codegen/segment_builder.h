// From one segment to LLVM's IR.
#pragma once

#include "emu/codegen/frame.h"
#include "emu/codegen/semantic_library.h"

namespace wavekiln::emu::jit {

// All of it but its branch.
Result<> build_segment(const Recipe& recipe, SemanticLibrary& library, Surroundings around);

llvm::Value* is_branch_taken(const Outline& outline, Builder& builder, SlotValues& slots);

}  // namespace wavekiln::emu::jit
