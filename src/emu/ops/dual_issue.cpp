// VOPD: two ordinary instructions in one, both of which read before either writes.
#include "emu/exec/rows.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

void emit_half(Emitter& emitter, const isa::Instruction& half) {
  const Lowering* lowering = find_lowering(replace_all(std::string(half.mnemonic), "_dual_", "_"));
  if (lowering == nullptr) emitter.unsupported();
  emitter.emit_part(*lowering, half, emitter.mode());
}

void lower_dual(Emitter& emitter) {
  if (!emitter.is_wave32()) emitter.illegal("only a wave of 32 has it");
  const isa::Instruction& x = emitter.instruction();
  isa::Instruction y = x;
  y.mnemonic = x.y_mnemonic;
  y[Field::vdst] = x[Field::y_vdst];
  y[Field::src0] = x[Field::y_src0];
  y[Field::src1] = x[Field::y_src1];

  const auto is_written_by_x = [&](Field field) {
    return emitter.is_vgpr(field) && emitter.bits(field) == emitter.bits(Field::vdst);
  };
  if (!is_written_by_x(Field::y_src0) && !is_written_by_x(Field::y_src1)) {
    emit_half(emitter, x);
    return emit_half(emitter, y);
  }
  const Row shared = emitter.vgpr(Field::vdst);
  const Row before = compute(emitter, simd<sem::move<u32>>, {shared});
  emit_half(emitter, x);
  const Row after = compute(emitter, simd<sem::move<u32>>, {shared});
  copy_rows(emitter, shared, before);
  emit_half(emitter, y);
  copy_rows(emitter, shared, after);
}

}  // namespace

void add_dual_issue_ops(OpcodeTable& table) { table.emplace("v_dual_*", lower_dual); }

}  // namespace wavekiln::emu
