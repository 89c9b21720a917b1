// Code that works on a local copy of the registers that it uses, which LLVM keeps in the host's
// own. The branch at its end is left to the caller.
#pragma once

#include "emu/codegen/frame.h"
#include "emu/codegen/semantic_library.h"

namespace wavekiln::emu::jit {

// For the first segment of a chain, whose code then goes round by itself. A round in which it gives
// up is left to the interpreter.
Result<> build_whole_loop(const Recipe& recipe, SemanticLibrary& library, Frame& frame);

// See jit/stretches.h. It changes nothing unless it gets to its end.
Result<> build_stretch(std::span<const Recipe> stretch, SemanticLibrary& library, Frame& frame,
                       llvm::BasicBlock* refused);

}  // namespace wavekiln::emu::jit
