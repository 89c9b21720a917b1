// Steps that compute rows, for building an instruction out of smaller operations.
#pragma once

#include "emu/exec/emitter.h"
#include "emu/exec/lane_function.h"
#include "emu/semantics/modifier.h"

namespace wavekiln::emu {

using sem::Part;

inline constexpr Part low_half{0, 16};
inline constexpr Part high_half{16, 16};

// Applies the function into a new temporary, whose inactive lanes may hold anything. Temporaries
// made one after another are neighbours. `uniform` is the function's Uniform parameter.
Row compute(Emitter& emitter, const LaneFunction& function, std::array<Row, 3> sources,
            Scalar uniform = {});

// The row of any source operand: a VGPR's own, or a scalar's value broadcast to a temporary.
Row source_row(Emitter& emitter, Field field, ValueType type);

Row read_part(Emitter& emitter, Row from, Part part, bool is_signed = false);
// A temporary with the low bits of `value` in the given part, and `old` in the rest.
Row replace_part(Emitter& emitter, Row value, Row old, Part part);

// Copies in the active lanes.
void copy_rows(Emitter& emitter, Row to, Row from, unsigned count = 1);
// The same into the vdst operand, minding VGPR indexing.
void write_destination(Emitter& emitter, Row from, unsigned count = 1);
void write_destination_pair(Emitter& emitter, Row low, Row high);

}  // namespace wavekiln::emu
