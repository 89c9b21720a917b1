// Makes the code of a segment that is a whole loop go round by itself. It works on a local copy of
// the registers that it uses, which LLVM keeps in the host's own from round to round.
#pragma once

#include "emu/codegen/frame.h"
#include "emu/codegen/semantic_library.h"

namespace wavekiln::emu::jit {

// For the first segment of a chain. The branch after the last round is left to the caller, and a
// round in which the code gives up to the interpreter.
Result<> build_whole_loop(const Recipe& recipe, SemanticLibrary& library, Frame& frame);

}  // namespace wavekiln::emu::jit
