// VOPD: two ordinary instructions in one, both of which read before either writes.
#include "emu/lower/rows.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu {

void lower_dual(Emitter& emitter) {
  if (!emitter.is_wave32()) emitter.illegal("only a wave of 32 has it");
  const auto lower_half = [&](const isa::Instruction& half) {
    lower(emitter.for_part(half, emitter.mode()));
  };

  isa::Instruction x = emitter.instruction();
  const isa::Opcode y_opcode = std::exchange(x.y_opcode, isa::Opcode::none);
  isa::Instruction y = x;
  y.opcode = y_opcode;
  y.mnemonic = isa::name_of(y_opcode);
  y[Field::vdst] = x[Field::y_vdst];
  for (unsigned index = 0; index < source_fields.size(); ++index) {
    y[source_fields[index]] = x[isa::y_source_fields[index]];
    y[modifier_fields[index]] = x[isa::y_modifier_fields[index]];
  }

  // Only the first may work on pairs of registers.
  const unsigned dwords = x.has(isa::Flag::has_64_bit_operand) ? 2 : 1;
  const auto is_written_by_x = [&](Field field) {
    return emitter.is_vgpr(field) && emitter.bits(field) - emitter.bits(Field::vdst) < dwords;
  };
  if (std::ranges::none_of(isa::y_source_fields, is_written_by_x)) {
    lower_half(x);
    return lower_half(y);
  }

  const Row shared = emitter.vgpr(Field::vdst, dwords);
  const LaneFunction& copy = dwords == 2 ? simd<sem::move<u64>> : simd<sem::move<u32>>;
  const Row before = compute(emitter, copy, {shared});
  lower_half(x);
  const Row after = compute(emitter, copy, {shared});
  copy_rows(emitter, shared, before, dwords);
  lower_half(y);
  copy_rows(emitter, shared, after, dwords);
}

}  // namespace wavekiln::emu
