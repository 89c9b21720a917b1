// In RDNA 4's expert scheduling mode, which `s_setreg` turns on, the hardware no longer orders the
// vector ALU and memory instructions by their VGPRs. The code has to wait for two more counters.
#pragma once

#include "diagnose/code/graph.h"

namespace wavekiln::code {

void check_expert_mode(const Graph& graph, Faults& faults);

}  // namespace wavekiln::code
