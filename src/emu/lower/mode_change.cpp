#include "emu/lower/mode_change.h"

#include "emu/lower/branches.h"

namespace wavekiln::emu {
namespace {

u32 changed(const Wave& wave, const Step& step, u32 old) {
  return sem::replace_part(wave.read<u32>(step.scalar[0]), old,
                           {wave.read<sem::Part>(step.scalar[1])});
}

void change_slot(Wave& wave, const Step& step) {
  wave.set(step.dst, changed(wave, step, wave.get<u32>(step.src[0])));
}
void change_mode(Wave& wave, const Step& step) {
  wave.mode.bits = changed(wave, step, wave.mode.bits);
}

constexpr const Primitive& changing_mode =
    plain<change_mode, {.reads = state::mode, .writes = state::mode}>;

}  // namespace

void emit_slot_change(Emitter& emitter, u16 slot, Scalar value, sem::Part part) {
  emitter.emit(
      plain<change_slot>,
      {.dst = slots(slot), .src = {slots(slot)}, .scalar = {value, constant(bits_of(part))}});
}

void emit_mode_change(Emitter& emitter, Scalar value, sem::Part part) {
  emitter.emit(changing_mode, {.scalar = {value, constant(bits_of(part))}});
  if (const auto banks = isa::banks_set_by(emitter.instruction(), emitter.processor()))
    emit_bank_change(emitter, *banks);
  emit_computed_jump(emitter, constant(emitter.next_pc()));
}

void emit_bank_change(Emitter& emitter, isa::Banks banks) {
  emitter.emit(changing_mode,
               {.scalar = {constant(isa::mode_with_banks(0, banks) >> isa::first_bank_bit),
                           constant(bits_of(sem::Part{isa::first_bank_bit, 8}))}});
}

}  // namespace wavekiln::emu
