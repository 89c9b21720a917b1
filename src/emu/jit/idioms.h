// A card only estimates a reciprocal, or the root of an f64, and compilers refine the estimate with
// a fixed run of instructions. Such a run is an *idiom*. It nearly always ends in the nearest float
// to the exact quotient or root, which the host gets with one instruction.
#pragma once

#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {

// The last operation of each idiom then does all of its work. The others stay, since something else
// may need their results.
void shorten_idioms(Segment& segment);

bool is_idiom(const Fusion* fusion);

}  // namespace wavekiln::emu::jit
