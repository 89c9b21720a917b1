// Makes the code of a segment that is a whole loop go round by itself. It then works on a local
// copy of the registers that it uses, which LLVM keeps in the host's own from round to round.
#pragma once

#include <llvm/IR/Function.h>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// The function does one round, with all the lanes in one batch. The branch after the last round is
// still the interpreter's, and so is a round in which the code gives up.
void close_loop(const Request& request, llvm::Function& function);

}  // namespace wavekiln::emu::jit
