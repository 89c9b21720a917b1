#pragma once

#include "diagnose/code/graph.h"

namespace wavekiln::code {

// Says where the other rules cannot see what the code does.
void note_blind_spots(const Graph& graph, Faults& faults);

}  // namespace wavekiln::code
