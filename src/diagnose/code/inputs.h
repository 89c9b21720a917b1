// Finds code that takes an input which the launch does not give it: an id that the descriptor does
// not ask for, or bytes past the declared arguments.
//
// Prologues unpack ids that they never use, and compilers widen loads. So such a value is followed,
// and reported only if it reaches a memory instruction on every path that leads there.
#pragma once

#include "diagnose/code/graph.h"
#include "formats/object/descriptor.h"

namespace wavekiln::code {

void check_inputs(const Graph& graph, const KernelDescriptor& descriptor,
                  std::uint32_t argument_bytes, Faults& faults);

}  // namespace wavekiln::code
