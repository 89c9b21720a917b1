// A card runs a workgroup's waves side by side, and hand-written kernels count on that. They read
// LDS and then overwrite it with no barrier between, or start a load into LDS that will land only
// after every wave has read what is there. Here a wave would run alone from barrier to barrier, so
// it lets the others catch up at those two kinds of place.
#pragma once

#include "emu/ir/block.h"

namespace wavekiln::emu {

void keep_waves_in_step(Block& block);

}  // namespace wavekiln::emu
