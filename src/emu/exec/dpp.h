// DPP lets an instruction take its first source from another lane, and switches off lanes by row,
// by bank, and where there is no such source. The switching off is done by narrowing EXEC for the
// length of the instruction, so the operation itself needs no DPP form.
#pragma once

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

inline bool has_dpp(const Emitter& emitter) {
  return emitter.has(Field::dpp_ctrl) || emitter.has(Field::dpp8);
}

// If the instruction has DPP, gives the rearranged source and narrows EXEC until end_dpp.
Row begin_dpp(Emitter& emitter, Row source, unsigned dwords = 1);
void end_dpp(Emitter& emitter);

}  // namespace wavekiln::emu
