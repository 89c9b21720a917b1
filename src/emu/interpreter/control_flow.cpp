#include "emu/interpreter/control_flow.h"

#include "emu/ir/fault.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

const Step* jump_to(Wave& wave, const Step& step) {
  return go_to(wave, steps_at(wave, step, wave.read<u64>(step.scalar[0])));
}

void fault(Wave& /*wave*/, const Step& step) { throw Fault(step.data_as<Fault>()); }

}  // namespace

const Primitive& jump = plain<take_branch, {OpKind::jump}, Fusion::Form::branch>;
const Primitive& computed_jump = plain<jump_to, {OpKind::computed_jump, state::any_vgpr}>;
const Primitive& raise_fault = plain<fault, {OpKind::exit}>;

const Step* pause(Wave& wave, const Step* resume_at) {
  wave.turn.resume_at = resume_at;
  return &leave;
}

const Step* steps_at(Wave& wave, const Step& from, u64 pc, const Progressions* known) {
  if (const Step* steps = wave.shared.blocks->steps_at(pc, wave.mode, known)) return steps;
  throw Fault{.status = Status::illegal_address,
              .rule = "illegal-address",
              .what = cat("jumped to ", hex(pc), ", where no module has code"),
              .fix = "check the function pointer, return address or branch offset",
              .address = from.address};
}

}  // namespace wavekiln::emu
