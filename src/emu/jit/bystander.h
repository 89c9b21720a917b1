// A *bystander* is a lane that is inactive while its wave runs some code. A narrow group skips the
// code in which all its lanes are bystanders, where the whole wave might not have. That is right
// only if it makes no difference to such a lane which way the wave goes:
//
//     s_mov_b32 s1, -1
//     s_and_saveexec_b32 s0, vcc_lo
//     s_cbranch_execz join
//     s_orn2_b32 s1, s2, exec_lo    The bystander's bit of s1 is set on both ways.
//     s_add_u32 s3, s3, 1           This would make a difference, if s3 were live at the join.
//   join:
//     s_or_b32 exec_lo, exec_lo, s0
//     v_add_u32 v0, v0, v1          Here it may have *woken*: its bit of EXEC is no longer zero.
#pragma once

#include "emu/jit/flow_graph.h"

namespace wavekiln::emu::jit {

// The private nodes that a bystander can get to, until it wakes and that has some effect.
Area area_asleep_from(FlowGraph& graph, const Node* entry);

// The branches on EXEC from which a bystander's ways do not meet again within the area or at one of
// its exits, with the same bits in all live slots.
std::vector<const Node*> branches_that_matter(FlowGraph& graph, const Area& area);

}  // namespace wavekiln::emu::jit
