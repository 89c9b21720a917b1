// The usual matrix instructions, in one micro-op: the factors become f32s, and the sums stay in
// their registers. The results are those of the general five, which run if this cannot.
#pragma once

#include "emu/matrix/shape.h"

namespace wavekiln::emu {

struct MatrixOperands {
  Fragment a, b, c, d;
};

// If there is a shortcut for these, emits it. It skips to `done` if it could do the work.
void emit_shortcut(Emitter& emitter, const MatrixShape& shape, const MatrixProduct& product,
                   const MatrixOperands& operands, Label done);

}  // namespace wavekiln::emu
