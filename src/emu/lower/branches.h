#pragma once

#include "emu/interpreter/control_flow.h"
#include "emu/lower/emitter.h"

namespace wavekiln::emu {

// Of an instruction whose simm16 is a number of dwords from the next.
inline Scalar branch_target(const Emitter& emitter) {
  return constant(emitter.next_pc() + 4 * i64{from_bits<i16>(emitter.bits(Field::simm16))});
}

// For a target that is not fixed, or after a change of mode.
inline void emit_computed_jump(Emitter& emitter, Scalar pc) {
  emitter.emit(computed_jump, {.scalar = {pc}});
}

}  // namespace wavekiln::emu
