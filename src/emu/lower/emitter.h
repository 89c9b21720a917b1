// *Lowering* turns one instruction into micro-ops. An Emitter is what it has to work with: the
// instruction, the mode, operand lookup and temporaries.
#pragma once

#include "emu/ir/block.h"
#include "emu/ir/fault.h"
#include "emu/ir/signature.h"

namespace wavekiln::emu {

using isa::Field;
using isa::modifier_fields;
using isa::source_fields;

class Emitter {
 public:
  // The micro-ops go to `lowered`.
  // The banks of the instruction's VGPRs have been selected.
  Emitter(Block& block, Lowered& lowered, const isa::Instruction& instruction)
      : block_(block), lowered_(lowered), instruction_(instruction), mode_(block.mode) {}

  // For lowering another instruction, or this one in another mode, as a part of this one.
  [[nodiscard]] Emitter for_part(const isa::Instruction& instruction, Mode mode) const;

  [[nodiscard]] const isa::Instruction& instruction() const { return instruction_; }
  [[nodiscard]] Mode mode() const { return mode_; }
  [[nodiscard]] const Processor& processor() const { return *block_.kernel.processor; }
  [[nodiscard]] bool is_wave32() const { return block_.kernel.is_wave32; }
  [[nodiscard]] unsigned lane_count() const { return block_.kernel.lane_count(); }
  [[nodiscard]] const Grant& registers() const { return block_.kernel.registers; }
  [[nodiscard]] unsigned named_barriers() const { return block_.kernel.named_barriers; }
  // Error correction covers a whole register, so a load into one half then zeroes the other.
  [[nodiscard]] bool loads_keep_other_half() const { return !block_.kernel.has_sram_ecc; }
  // The device address of the following instruction.
  [[nodiscard]] u64 next_pc() const { return lowered_.pc + instruction_.size; }

  [[nodiscard]] bool has(auto field) const { return instruction_.has(field); }
  [[nodiscard]] u32 bits(Field field) const { return instruction_.bits(field); }
  // `bit` is one of isa::modifier.
  [[nodiscard]] bool has_modifier(unsigned source, unsigned bit) const {
    return (bits(modifier_fields[source]) & bit) != 0;
  }
  // An AGPR counts as one. Which instructions may name one is the decoder's business.
  [[nodiscard]] bool is_vgpr(Field field) const {
    const isa::Operand::Kind kind = instruction_[field].kind;
    return kind == isa::Operand::Kind::vgpr || kind == isa::Operand::Kind::agpr;
  }

  // These throw a Fault if the operand is of another kind, or out of range.
  [[nodiscard]] Row vgpr(Field field, unsigned count = 1) const;
  [[nodiscard]] Place vgprs(Field field, unsigned count = 1) const {
    return rows(vgpr(field, count), count);
  }
  // These two differ only for the null register.
  [[nodiscard]] Place sgprs(Field field, unsigned count = 1) const;
  [[nodiscard]] Place source_sgprs(Field field, unsigned count = 1) const;
  // Zero if the field is absent.
  Scalar scalar(Field field, ValueType type);

  // The row after the last that a vector operand of this one's kind can reach.
  [[nodiscard]] Row end_of_file(Field field) const;
  // The slots from `first` that have a bit for each lane.
  [[nodiscard]] Place mask(u16 first) const { return slots(first, lane_count() / 32); }

  Row temporary(unsigned count = 1);

  void emit(const MicroOp& op) { lowered_.ops.push_back(op); }
  void emit(const Primitive& primitive, const MicroOp& operands = {}) {
    emit(applying(primitive, operands));
  }

  Label new_label() { return lowered_.new_label(); }
  void emit_label(Label number) { emit(label, {.label = number}); }

  // A copy that lives as long as the code, for MicroOp::data.
  template <class T>
  const T* keep(T value) {
    return block_.data.keep(std::move(value));
  }

  // `form` completes the mnemonic, as in "with the gds bit".
  [[noreturn]] void unsupported(std::string_view form = "") const;
  [[noreturn]] void illegal(std::string_view reason) const;

 private:
  Block& block_;
  Lowered& lowered_;
  const isa::Instruction& instruction_;
  Mode mode_;
  Row next_temporary_ = row::first_temporary;
};

}  // namespace wavekiln::emu
