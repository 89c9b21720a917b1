// The waves of a workgroup share one host thread. Each runs for a *turn*, and then leaves this for
// the scheduler.
#pragma once

#include "emu/interpreter/step.h"

namespace wavekiln::emu {

// What a wave last did with LDS, since the last barrier.
enum class LdsUse : u8 { none, reading, writing };

struct Turn {
  enum class State : u8 { ready, at_barrier, trapped, finished };

  static constexpr i32 most_branches = 2048;

  const Step* resume_at;
  i32 branches_left;  // Until it yields to the other waves.
  u32 barriers_signalled;
  u32 barriers_awaited;
  u32 cluster_barriers_awaited;
  u32 stopped_at;  // The address of the barrier or the trap.
  State state;
  bool polled;    // It did something that waiting for another wave would involve.
  bool gave_way;  // It paused only to let the other waves catch up.
  LdsUse lds_use;

  struct Named {
    u8 joined;  // 0 for none.
    bool is_complete;
    bool is_awaited;  // So the wave is at that barrier, and not at the workgroup's.
  } named_barrier;

  void renew() {
    branches_left = most_branches;
    polled = false;
  }
};

}  // namespace wavekiln::emu
