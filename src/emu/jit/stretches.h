// A pull has to wait for all the lanes, so a sum across a wave is many short segments. If it is
// known which lanes they pull from, they make a *stretch*: its code takes the whole wave as one
// batch, and keeps the rows in the host's registers from its first segment to its last.
#pragma once

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// Among segments that follow each other.
void find_stretches(std::span<Recipe> segments, unsigned lane_count);

}  // namespace wavekiln::emu::jit
