#pragma once

#include "emu/lower/emitter.h"
#include "emu/matrix/unit.h"

namespace wavekiln::emu {

void emit_unpack(Emitter& emitter, const Fragment& fragment);
// Bits of the registers that belong to no element are kept.
void emit_pack(Emitter& emitter, const Fragment& fragment);

}  // namespace wavekiln::emu
