// A narrow group has only its own lanes in EXEC, so whatever is made from EXEC differs from what
// the whole wave would have. That does no harm while each lane's bit is used by itself. Counting
// the bits, or asking whether there are any, would give another answer.
//
// One such question is allowed. To branch on a condition that all the lanes share, compilers AND it
// with EXEC and test the result. That AND is a *gate*. Its code checks that the condition has all
// its bits or none, and that the group has an active lane.
#pragma once

#include "emu/jit/flow_graph.h"

namespace wavekiln::emu::jit {

struct MaskUses {
  std::vector<const Node*> across_lanes;
  std::unordered_map<const Fused*, u8> gates;  // See Operation::gate.
};

MaskUses find_mask_uses(FlowGraph& graph, const Area& area);

}  // namespace wavekiln::emu::jit
