// Runs a region's code. The wave's active lanes are packed side by side, the code takes them a
// narrow group at a time, and the results are put back. Until then, the wave does not change.
#pragma once

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// For a wave with an active lane. Gives the number of the exit, or NarrowGroup::gave_up.
[[WAVEKILN_AVX2]] u32 run_in_groups(Wave& wave, const Step& step, const RegionOutline& outline,
                                    Handler code);

}  // namespace wavekiln::emu::jit
