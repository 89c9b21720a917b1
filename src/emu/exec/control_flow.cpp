#include "emu/exec/control_flow.h"

#include "emu/exec/program.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

const Step* computed_jump(Wave& wave, const Step& step) {
  return go_to(wave, steps_at(wave, step, wave.read<u64>(step.scalar[0])));
}

}  // namespace

const Step* pause(Wave& wave, const Step* resume_at) {
  wave.resume_at = resume_at;
  return &leave;
}

const Step* steps_at(Wave& wave, const Step& from, u64 pc, const Progressions* known) {
  if (const Step* steps = wave.program->steps_at(pc, wave.mode, known)) return steps;
  throw Fault{.status = Status::illegal_address,
              .rule = "illegal-address",
              .what = cat("jumped to ", hex(pc), ", where no module has code"),
              .fix = "check the function pointer, return address or branch offset",
              .address = from.address};
}

void emit_branch(Emitter& emitter, Handler handler, u64 pc, u16 dst) {
  const Scalar known =
      emitter.follows_progressions() ? emitter.keep(emitter.translation().known) : Scalar{};
  emitter.emit(handler, {.scalar = {known, {pc}}, .dst = dst});
}

void emit_jump(Emitter& emitter, u64 pc) {
  emit_branch(emitter, plain<take_branch>, pc);
  emitter.end_block();
}

void emit_computed_jump(Emitter& emitter, Scalar pc) {
  emitter.use_all_vgprs();
  emitter.emit(plain<computed_jump>, {.scalar = {pc}});
  emitter.end_block();
}

}  // namespace wavekiln::emu
