// Micro-ops that put the low bits of a scalar into a part of a register.
#pragma once

#include "emu/lower/emitter.h"
#include "emu/semantics/modifier.h"

namespace wavekiln::emu {

void emit_slot_change(Emitter& emitter, u16 slot, Scalar value, sem::Part part);
// Ends the block, since what follows has to be translated for the new mode.
void emit_mode_change(Emitter& emitter, Scalar value, sem::Part part);

// The block goes on, since the translator follows this change.
void emit_bank_change(Emitter& emitter, isa::Banks banks);

}  // namespace wavekiln::emu
