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
  y[Field::src0] = x[Field::y_src0];
  y[Field::src1] = x[Field::y_src1];

  const auto is_written_by_x = [&](Field field) {
    return emitter.is_vgpr(field) && emitter.bits(field) == emitter.bits(Field::vdst);
  };
  if (!is_written_by_x(Field::y_src0) && !is_written_by_x(Field::y_src1)) {
    lower_half(x);
    return lower_half(y);
  }
  const Row shared = emitter.vgpr(Field::vdst);
  const Row before = compute(emitter, simd<sem::move<u32>>, {shared});
  lower_half(x);
  const Row after = compute(emitter, simd<sem::move<u32>>, {shared});
  copy_rows(emitter, shared, before);
  lower_half(y);
  copy_rows(emitter, shared, after);
}

}  // namespace wavekiln::emu
