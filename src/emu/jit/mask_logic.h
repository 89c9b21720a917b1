// The scalar operations that treat each lane's bit of a mask by itself.
#pragma once

#include "emu/jit/operations.h"

namespace wavekiln::emu::jit {

inline constexpr TruthTable first_bit = 0b1100;
inline constexpr TruthTable second_bit = 0b1010;

struct MaskLogic {
  std::array<Operand, 2> operands;
  Place result;
  std::optional<TruthTable> table;  // There is none if SCC chooses between the operands.
  bool sets_scc = false;            // To whether the result is not zero.
};

std::optional<MaskLogic> mask_logic_of(const Fused& fused);

}  // namespace wavekiln::emu::jit
