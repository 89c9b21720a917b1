#pragma once

#include "diagnose/code/graph.h"

namespace wavekiln::code {

// A forward data-flow analysis of the operations that may be outstanding.
void check_waits(const Graph& graph, Faults& faults);

}  // namespace wavekiln::code
