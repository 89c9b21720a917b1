// The host has to pack lanes of 16 bits together, and spread them out again, with several slow
// shuffles. So arithmetic on them whose result goes into a dword is done on dwords.
#pragma once

#include <llvm/IR/Function.h>

namespace wavekiln::emu::jit {

void widen_halves(llvm::Function& function);

}  // namespace wavekiln::emu::jit
