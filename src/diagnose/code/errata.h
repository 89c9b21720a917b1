// Faults of single processors that LLVM steers round, and that are no pair of instructions.
#pragma once

#include "diagnose/code/graph.h"

namespace wavekiln::code {

void check_errata(const Graph& graph, const RegisterCounts& granted, bool is_wave32,
                  Faults& faults);

}  // namespace wavekiln::code
