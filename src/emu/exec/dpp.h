// DPP lets an instruction take its first source from another lane, and switches off lanes by row,
// by bank, and where there is no such source. The switching off is done by narrowing EXEC for the
// length of the instruction, so the operation itself needs no DPP form.
#pragma once

#include "emu/exec/emitter.h"

namespace wavekiln::emu {

// Gives the rearranged source, and narrows EXEC.
Row begin_dpp(Emitter& emitter, Row source, unsigned dwords);
void end_dpp(Emitter& emitter);

}  // namespace wavekiln::emu
