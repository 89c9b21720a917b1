// gfx1250 has 1,024 VGPRs, but an operand has only eight bits. MODE holds two more for each of four
// operands, which say in which *bank* of 256 it is. The manual calls them the VGPR MSBs.
//
//   s_set_vgpr_msb 0x42       src0 is in bank 2 from here on, and vdst in bank 1,
//   v_mov_b32 v0, v1          so this copies v513 to v256.
#pragma once

#include <bit>
#include <optional>

#include "formats/target/processor.h"
#include "isa/instruction.h"

namespace wavekiln::isa {

// As s_set_vgpr_msb has them, from the lowest bits up: src0, src1, src2 and vdst.
using Banks = std::uint8_t;

// MODE has them in another order.
inline constexpr unsigned first_bank_bit = 12;

constexpr Banks banks_in_mode(std::uint32_t mode) {
  return std::rotr(static_cast<Banks>(mode >> first_bank_bit), 2);
}

constexpr std::uint32_t mode_with_banks(std::uint32_t mode, Banks banks) {
  return (mode & ~(0xffU << first_bank_bit)) | std::rotl(banks, 2) << first_bank_bit;
}

// Moves the numbers of the VGPRs of an instruction that has just been decoded.
void select_banks(Instruction& instruction, Banks banks);

// By how much that has moved one of them.
unsigned start_of_bank(const Instruction& instruction, Field field);

// Nothing if the instruction leaves the banks alone, or takes them from a register.
std::optional<Banks> banks_set_by(const Instruction& instruction, const Processor& processor);

}  // namespace wavekiln::isa
