// Whether the code is written for the wave that its descriptor sets up.
#pragma once

#include "diagnose/code/graph.h"
#include "formats/object/descriptor.h"

namespace wavekiln::code {

void check_wave_size(const Graph& graph, bool is_wave32, Faults& faults);
void check_scratch(const Graph& graph, const KernelDescriptor& descriptor, Faults& faults);

}  // namespace wavekiln::code
