// No card has atomics of 8 or 16 bits. LLVM makes each of them from one on the whole dword, which
// may reach past the end of an allocation. Mostly that is a load and a loop of compare-and-swaps.
#pragma once

#include "emu/dispatch/launch.h"
#include "observe/footprint.h"
#include "observe/site.h"

namespace wavekiln::observe {

// Whether the access may be part of such an atomic, within the first `own_bytes` of the piece.
bool is_of_narrow_atomic(const Wave& wave, const Launch& launch, const Site& site,
                         const Piece& piece, unsigned own_bytes);

}  // namespace wavekiln::observe
