// The usual matrix instructions, in one step: the factors become f32s, and the sums stay in their
// registers. The results are those of the general five steps, which run if this cannot.
#pragma once

#include "emu/matrix/shape.h"

namespace wavekiln::emu {

struct MatrixOperands {
  Fragment a, b, c, d;
};

// If there is a shortcut for these, emits it. It jumps over the next `general_steps`.
void emit_shortcut(Emitter& emitter, const MatrixShape& shape, const MatrixProduct& product,
                   const MatrixOperands& operands, unsigned general_steps);

}  // namespace wavekiln::emu
