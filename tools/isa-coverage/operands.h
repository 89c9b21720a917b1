// The passes go by what micro-ops say that they read and write. LLVM describes the same of each
// instruction, so the two can be compared.
#pragma once

#include <string>

#include "emu/ir/block.h"
#include "isa/effects.h"

namespace wavekiln {

// A register on which they disagree, in words. Empty if there is none.
std::string disagreement(const std::vector<emu::MicroOp>& ops, const isa::Instruction& instruction,
                         const isa::Effects& effects);

}  // namespace wavekiln
