#pragma once

#include "emu/matrix/shape.h"

namespace wavekiln::emu {

// Adds the product to the matrix unit's C, rounding as this processor does.
void emit_multiply(Emitter& emitter, const MatrixShape& shape, MatrixProduct product);

}  // namespace wavekiln::emu
