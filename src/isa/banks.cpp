#include "isa/banks.h"

#include "support/bytes.h"

namespace wavekiln::isa {
namespace {

constexpr unsigned mode_register = 1;

// Which of the four it goes by. The scales of a matrix instruction are always in the first bank.
std::optional<unsigned> selector_of(const Instruction& instruction, Field field) {
  // In v_fmamk the literal is the second source.
  const auto second = [](Opcode opcode) {
    return info_of(opcode).has(Flag::multiplies_by_constant) ? 2 : 1;
  };
  switch (field) {
    case Field::src0:
    case Field::y_src0:
    case Field::addr:
    case Field::vaddr: return 0;
    case Field::src1: return second(instruction.opcode);
    case Field::y_src1: return second(instruction.y_opcode);
    case Field::data0: return 1;
    case Field::vdata: return instruction.info().space == Space::buffer ? 3 : 1;
    // The third source of v_fmac is its destination.
    case Field::src2: return instruction.has(Flag::adds_to_destination) ? 3 : 2;
    case Field::y_src2:
    case Field::data1: return 2;
    case Field::vdst:
    case Field::y_vdst: return 3;
    default: return std::nullopt;
  }
}

}  // namespace

unsigned start_of_bank(const Instruction& instruction, Field field) {
  const auto selector = selector_of(instruction, field);
  return selector ? 256 * bit_field(instruction.banks, 2 * *selector, 2) : 0;
}

void select_banks(Instruction& instruction, Banks banks) {
  instruction.banks = banks;
  for (std::size_t index = 0; banks != 0 && index < instruction.operands.size(); ++index) {
    if (Operand& operand = instruction.operands[index]; operand.kind == Operand::Kind::vgpr)
      operand.value += start_of_bank(instruction, static_cast<Field>(index));
  }
}

std::optional<Banks> banks_set_by(const Instruction& instruction, const Processor& processor) {
  const std::uint32_t immediate = instruction.bits(Field::simm16);
  if (instruction.opcode == Opcode::s_set_vgpr_msb) return static_cast<Banks>(immediate);
  if (instruction.opcode == Opcode::s_setreg_imm32_b32 && processor.sets_banks_with_any_mode() &&
      bit_field(immediate, 0, 6) == mode_register) {
    return banks_in_mode(instruction.bits(Field::imm));
  }
  return std::nullopt;
}

}  // namespace wavekiln::isa
