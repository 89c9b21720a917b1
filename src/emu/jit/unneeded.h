#pragma once

#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {

// Takes out the arithmetic whose results nothing reads. LLVM would drop that work too, but not
// the checks that go with it, on which the code might give up.
void drop_unneeded_operations(Segment& segment);

}  // namespace wavekiln::emu::jit
