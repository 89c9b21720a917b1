#pragma once

#include "diagnose/code/graph.h"
#include "formats/object/descriptor.h"
#include "formats/target/target_id.h"

namespace wavekiln::code {

// For each register file, the first instruction that goes beyond the descriptor's grant.
void check_registers(const Graph& graph, const KernelDescriptor& descriptor, const TargetId& target,
                     Faults& faults);

}  // namespace wavekiln::code
