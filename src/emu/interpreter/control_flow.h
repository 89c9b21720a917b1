// How a wave leaves a block, and how it hands the host thread back.
#pragma once

#include <atomic>

#include "emu/interpreter/handler.h"
#include "emu/interpreter/stale_registers.h"

namespace wavekiln::emu {

// Where a wave gets the steps of the code that it goes to.
class BlockSource {
 public:
  virtual ~BlockSource() = default;

  // Null if there is no code at that device address. Thread-safe.
  virtual const Step* steps_at(u64 pc, Mode mode, const Progressions* known) = 0;

  // For code that runs in that mode. The first call works it out. Thread-safe.
  virtual const Liveness& liveness(Mode mode) = 0;

  // The block at a device address, with its shortcuts but no progressions, in the mode that the
  // kernel starts in. It is empty if the kernel's own module has no code there. Thread-safe.
  virtual Block lowered_at(u64 pc) = 0;

  StaleRegisters stale_registers;
};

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
  if (--wave.turn.branches_left < 0) [[unlikely]] {
    return pause(wave, target);
  }
  return target;
}

// For a branch or a jump. Its data is the progressions that are known there, if there are any.
inline const Step* take_branch(Wave& wave, const Step& step) {
  return go_to(wave, linked_steps(wave, step, step.scalar[0].constant,
                                  static_cast<const Progressions*>(step.data)));
}

// Both go to scalar[0]. Nothing is known of the code after a computed jump, so it may read any
// VGPR.
extern const Primitive& jump;
extern const Primitive& computed_jump;

// Throws the Fault that is its data.
extern const Primitive& raise_fault;

}  // namespace wavekiln::emu
