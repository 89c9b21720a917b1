// The micro-ops that the MODE register and the float modifiers put around an operation. In the
// usual mode, and with no modifiers, each of these emits nothing and returns the row it was given.
#pragma once

#include "emu/lower/rows.h"

namespace wavekiln::emu {

// abs, then neg.
Row apply_sign(Emitter& emitter, Row value, ValueType type, bool absolute, bool negate);
Row flush_input(Emitter& emitter, Row value, ValueType type);
Row quiet_nans(Emitter& emitter, Row value, ValueType type);

// Emits the micro-op in the mode's rounding, and returns the row that holds its result.
Row emit_rounded(Emitter& emitter, const Signature& signature, MicroOp op);

// Flushes denormals, then applies omod and clamp.
Row finish_result(Emitter& emitter, Row value, ValueType type);

// Whether either of the last two has anything to do after the operation itself.
bool needs_finishing(const Emitter& emitter, ValueType type);

}  // namespace wavekiln::emu
