// Replays paths on one compute unit, an instruction at a time. A wave issues in order, when its
// operands are ready and its pipe is free. Of several that could, a SIMD takes the one with the
// highest priority, and then the oldest.
#pragma once

#include "observe/timing/memory_system.h"

namespace wavekiln::timing {

struct Replay {
  double cycles = 0;
  Busy busy;  // For a pipe, the mean of the four SIMDs.
  std::vector<InstructionUsage> instructions;
  double bytes_beyond_l2 = 0;
  Timeline timeline;
};

// Runs that many workgroups, going round the sample's again if it has fewer.
Replay replay(const CardTiming& card, std::span<const Cost> costs, const GridPlan& plan,
              const Sample& sample, std::uint64_t groups, Home home);

}  // namespace wavekiln::timing
