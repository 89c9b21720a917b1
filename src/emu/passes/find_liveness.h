// Works out which registers are live, over all the code that can be reached from a kernel's entry.
#pragma once

#include <functional>

#include "emu/ir/block.h"
#include "emu/ir/liveness.h"

namespace wavekiln::emu {

// `lower` gives the block at a device address, before any pass. It is empty if there is no code.
Liveness find_liveness(u64 entry_pc, const std::function<Block(u64 pc)>& lower);

}  // namespace wavekiln::emu
