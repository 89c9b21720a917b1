#pragma once

#include "diagnose/code/graph.h"
#include "diagnose/code/hazard_table.h"

namespace wavekiln::code {

// Walks on from each instruction that opens a hazard, along every path, until it has passed.
void check_hazards(const Graph& graph, std::span<const Hazard> hazards, Faults& faults);

}  // namespace wavekiln::code
