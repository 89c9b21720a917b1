// A load or store is two micro-ops: one locates each lane's bytes, and one transfers them. Most
// accesses to global memory are by a whole wave, to one address or to neighbouring ones. This pass
// puts a fast path for those in front:
//
//       v2 = if_regular v[0:1], L1     Does the work of both and skips them, if it can.
//       locate_global v[0:1]
//       v2 = load
//   L1:
//
// It also drops a locator whose result nothing uses, which is that of an unwatched scalar load.
#pragma once

#include "emu/ir/block.h"

namespace wavekiln::emu {

// Whether the micro-ops from `first` start with such a pair. A probe between the two prevents it.
bool can_take_shortcut(std::vector<MicroOp>::const_iterator first,
                       std::vector<MicroOp>::const_iterator end);

void add_shortcuts(Block& block);

}  // namespace wavekiln::emu
