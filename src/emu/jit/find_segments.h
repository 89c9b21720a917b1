// The pass that cuts a block into segments. Whatever goes across lanes, and stores other than
// spills, are left to the interpreter.
#pragma once

#include "emu/ir/block.h"
#include "emu/jit/regions.h"

namespace wavekiln::emu::jit {

void find_segments(Block& block, const Progressions& on_entry, Regions& regions);

}  // namespace wavekiln::emu::jit
