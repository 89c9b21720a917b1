// What a matrix instruction multiplies, and where in the registers it finds each element.
#pragma once

#include "emu/lower/emitter.h"
#include "emu/matrix/unit.h"

namespace wavekiln::emu {

// D = A B + C, for each of `blocks` independent sets. D is always square.
struct MatrixShape {
  unsigned size = 0;
  unsigned depth = 0;  // The manuals' K.
  unsigned blocks = 1;
  bool is_sparse = false;  // A holds two of every four elements, and C is D.
  ElementType a, b, c, d;

  [[nodiscard]] unsigned stored_depth() const { return is_sparse ? depth / 2 : depth; }
};

// From the opcode table, and from the modifiers that choose types.
MatrixShape shape_of(const Emitter& emitter);

// Leaves the indices of a sparse A to the caller.
MatrixProduct product_of(const MatrixShape& shape, Family family, unsigned lanes);

}  // namespace wavekiln::emu
