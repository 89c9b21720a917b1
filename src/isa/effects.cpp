#include "isa/effects.h"

#include <algorithm>

#include "isa/banks.h"
#include "isa/machine_code.h"
#include "support/text.h"

namespace wavekiln::isa {
namespace {

std::optional<Registers> named(const MachineCode& llvm, const Processor& processor,
                               llvm::MCRegister reg, Field field) {
  const Operand operand = operand_for(reg, *llvm.registers, processor);
  if (operand.kind == Operand::Kind::scalar) {
    if (operand.value == reg::null) return std::nullopt;
    if (operand.value == reg::scc) return Registers{reg::scc, 1, field};
    if (operand.value == reg::vccz) return Registers{reg::vcc, 2, field};
    if (operand.value == reg::execz) return Registers{reg::exec, 2, field};
    if (operand.value >= reg::end_of_file) return std::nullopt;
  }
  const unsigned file = operand.kind == Operand::Kind::vgpr   ? reg::first_vgpr
                        : operand.kind == Operand::Kind::agpr ? reg::first_agpr
                                                              : 0;
  // LLVM's unit is 16 bits.
  const auto halves = static_cast<unsigned>(llvm::range_size(llvm.registers->regunits(reg)));
  Registers registers{static_cast<std::uint16_t>(file + operand.value),
                      static_cast<std::uint8_t>(divide_up(halves, 2)), field};
  if (halves == 1 && registers.is_vector())
    registers.part = operand.is_high_half ? Registers::Part::high_half : Registers::Part::low_half;
  return registers;
}

// These stand for a register on every processor, and so have no number of their own.
std::optional<Registers> implied(const MachineCode& llvm, llvm::MCRegister reg) {
  const std::string_view name = llvm.registers->getName(reg);
  if (name.starts_with("EXEC")) return Registers{reg::exec, 2};
  if (name.starts_with("VCC")) return Registers{reg::vcc, 2};
  if (name == "SCC") return Registers{reg::scc, 1};
  if (name == "M0") return Registers{reg::m0, 1};
  return std::nullopt;
}

// GFX9 shares its LDS opcodes with GFX8, where all of them read M0.
bool ignores_m0(const Instruction& instruction, const Processor& processor) {
  return instruction.info().category == Category::lds && !processor.limits_lds_by_m0() &&
         instruction.bits(Field::gds) == 0 && !instruction.has(Flag::needs_m0);
}

// Whether an unnamed operand that is tied to the result is an input, and not only its old value.
bool accumulates(const Instruction& instruction) {
  return instruction.is_dual() || instruction.has(Flag::accumulates);
}

// Narrow loads and stores name a whole VGPR, and move only a half of it.
Registers narrowed(Registers registers, const Instruction& instruction, bool is_written) {
  const bool is_data =
      is_written || registers.field == Field::vdata || registers.field == Field::data0;
  if (!is_data || instruction.info().touch == Touch::none ||
      registers.part != Registers::Part::whole)
    return registers;
  if (instruction.has(Flag::moves_high_half)) registers.part = Registers::Part::high_half;
  if (instruction.has(Flag::moves_low_half) || instruction.has(Flag::stores_low_half))
    registers.part = Registers::Part::low_half;
  return registers;
}

// Two operands that are tied are one in the encoding, and only one of them need have a role.
Field encoded_field(const llvm::MCInstrDesc& description, unsigned index) {
  const auto tied_to = [&](unsigned operand) {
    return description.getOperandConstraint(operand, llvm::MCOI::TIED_TO);
  };
  const unsigned result = tied_to(index) >= 0 ? tied_to(index) : index;
  Field field = field_of(description.getOpcode(), result);
  for (unsigned other = 0; field == Field::none && other < description.getNumOperands(); ++other) {
    if (std::cmp_equal(tied_to(other), result)) field = field_of(description.getOpcode(), other);
  }
  return field;
}

}  // namespace

Effects effects_of_last(Decoder& decoder, const Instruction& instruction) {
  const MachineCode& llvm = decoder.machine_code();
  const llvm::MCInstrDesc& description = llvm.instructions->get(llvm.last.getOpcode());
  Effects effects;
  for (unsigned index = 0; index < description.getNumOperands(); ++index) {
    const int tied = description.getOperandConstraint(index, llvm::MCOI::TIED_TO);
    const unsigned source = tied >= 0 ? tied : index;
    if (source >= llvm.last.getNumOperands() || !llvm.last.getOperand(source).isReg()) continue;
    const Field field = field_of(llvm.last.getOpcode(), index);
    auto registers = named(llvm, decoder.processor(), llvm.last.getOperand(source).getReg(), field);
    if (!registers) continue;
    if (instruction.banks != 0 && registers->is_vector())
      registers->first += start_of_bank(instruction, encoded_field(description, index));
    if (index < description.getNumDefs()) {
      effects.writes.add(narrowed(*registers, instruction, /*is_written=*/true));
    } else if (tied >= 0 && field == Field::none && !accumulates(instruction)) {
      effects.merges = true;
    } else {
      effects.reads.add(narrowed(*registers, instruction, /*is_written=*/false));
    }
  }

  const auto add_implied = [&](RegisterList& list, llvm::ArrayRef<llvm::MCPhysReg> all) {
    for (const llvm::MCPhysReg reg : all) {
      auto registers = implied(llvm, reg);
      if (!registers) continue;
      if (registers->first == reg::m0 && ignores_m0(instruction, decoder.processor())) continue;
      if (llvm.is_wave32) registers->count = 1;
      list.add(*registers);
    }
  };
  add_implied(effects.reads, description.implicit_uses());
  add_implied(effects.writes, description.implicit_defs());

  constexpr unsigned preserve_unused = 2;
  effects.merges |= instruction.bits(Field::dst_unused) == preserve_unused ||
                    instruction.has(Field::dpp_ctrl) ||
                    instruction.info().group == Group::conditional_move;
  return effects;
}

std::string register_name(unsigned first, unsigned count) {
  const auto range = [&](std::string_view file, unsigned number) {
    return count == 1 ? cat(file, number) : cat(file, '[', number, ':', number + count - 1, ']');
  };
  const auto pair = [&](std::string_view name) {
    return cat(name, count == 2 ? "" : (first % 2 == 0 ? "_lo" : "_hi"));
  };
  if (first >= reg::first_agpr) return range("a", first - reg::first_agpr);
  if (first >= reg::first_vgpr) return range("v", first - reg::first_vgpr);
  if (first == reg::scc) return "scc";
  if (first >= reg::exec) return pair("exec");
  if (first == reg::m0) return "m0";
  if (first >= reg::first_ttmp) return range("ttmp", first - reg::first_ttmp);
  return first >= reg::vcc ? pair("vcc") : range("s", first);
}

}  // namespace wavekiln::isa
