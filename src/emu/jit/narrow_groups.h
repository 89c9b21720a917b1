// Runs a region's code. The wave's active lanes are packed side by side, the code takes them a
// narrow group at a time, and the results are put back. Until then, the wave does not change.
#pragma once

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

struct GroupsRun {
  u32 exit = 0;  // Or NarrowGroup::gave_up.
  // A *pass* takes eight lanes once through the code or round a loop.
  u32 passes = 0;
  u32 passes_of_whole_wave = 0;  // At least.
};

// For a wave with an active lane.
GroupsRun run_in_groups(Wave& wave, const Step& step, const RegionOutline& outline, Handler code);

}  // namespace wavekiln::emu::jit
