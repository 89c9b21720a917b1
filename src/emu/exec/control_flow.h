// How a wave leaves a block, and how it hands the host thread back.
#pragma once

#include <atomic>

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

// Returns to the scheduler, which will go on at `resume_at`.
const Step* pause(Wave& wave, const Step* resume_at);

// The steps at a device address, in the wave's present mode.
const Step* steps_at(Wave& wave, const Step& from, u64 pc, const Progressions* known = nullptr);

// The same for a step that always goes to one place, which is looked up only once.
inline const Step* linked_steps(Wave& wave, const Step& step, u64 pc, const Progressions* known) {
  const std::atomic_ref link(step.target);
  const Step* target = link.load(std::memory_order_acquire);
  if (target == nullptr) [[unlikely]] {
    target = steps_at(wave, step, pc, known);
    link.store(target, std::memory_order_release);
  }
  return target;
}

// Taken branches are counted, so that a wave in a spin loop lets the others run.
inline const Step* go_to(Wave& wave, const Step* target) {
  if (--wave.branches_left < 0) [[unlikely]] {
    return pause(wave, target);
  }
  return target;
}

// For a step from emit_branch.
inline const Step* take_branch(Wave& wave, const Step& step) {
  return go_to(wave, linked_steps(wave, step, step.scalar[1].constant,
                                  std::bit_cast<const Progressions*>(step.scalar[0].constant)));
}

void emit_branch(Emitter& emitter, Handler handler, u64 pc, u16 dst = 0);

// Of an instruction whose simm16 is a number of dwords from the next.
inline u64 branch_target(const Emitter& emitter) {
  return emitter.next_pc() + 4 * i64{from_bits<i16>(emitter.bits(Field::simm16))};
}

// These end the block.
void emit_jump(Emitter& emitter, u64 pc);
// For a target that is not fixed, or after a change of mode.
void emit_computed_jump(Emitter& emitter, Scalar pc);

}  // namespace wavekiln::emu
