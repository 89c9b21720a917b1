// Micro-ops that compute rows, for building an instruction out of smaller operations.
#pragma once

#include "emu/interpreter/lane_function.h"
#include "emu/lower/emitter.h"
#include "emu/semantics/modifier.h"

namespace wavekiln::emu {

using sem::Part;

inline constexpr Part low_half{0, 16};
inline constexpr Part high_half{16, 16};

// The micro-op that applies the function to these rows, each of which is as wide as its parameter.
MicroOp applying(const LaneFunction& function, Row to, std::array<Row, 3> sources);

// Applies the function into a new temporary, whose inactive lanes may hold anything. Temporaries
// made one after another are neighbours. `uniform` is the function's Uniform parameter.
Row compute(Emitter& emitter, const LaneFunction& function, std::array<Row, 3> sources,
            Scalar uniform = {});

// A temporary with the scalar in every lane.
Row broadcast(Emitter& emitter, Scalar value, unsigned dwords = 1);

// The row of any source operand: a VGPR's own, or a scalar's value broadcast to a temporary.
Row source_row(Emitter& emitter, Field field, ValueType type);

// The rows of a VGPR source of any width.
Row source_rows(Emitter& emitter, Field field, unsigned count = 1);

// Whether a 16-bit source or destination is the high half of its register.
bool reads_high_half(const Emitter& emitter, unsigned source);
bool writes_high_half(const Emitter& emitter);
// The part that an SDWA selector names, or the whole if there is none.
Part sdwa_part(const Emitter& emitter, Field selector);

Row read_part(Emitter& emitter, Row from, Part part, bool is_signed = false);
// A temporary with the low bits of `value` in the given part, and `old` in the rest.
Row replace_part(Emitter& emitter, Row value, Row old, Part part);

// Until restore_exec, EXEC has only those of its lanes that are in `kept`, and those in `added`.
void override_exec(Emitter& emitter, LaneMask kept, LaneMask added = 0);
// Where a micro-op that overrides EXEC in a way of its own has to leave the old one.
inline constexpr Place saved_exec = slots(slot::saved_exec, 2);
void restore_exec(Emitter& emitter, Place from = saved_exec);
// From lane 0 of as many rows.
void copy_to_slots(Emitter& emitter, Place to, Row from);

// Copies in the active lanes.
void copy_rows(Emitter& emitter, Row to, Row from, unsigned count = 1);
// The same into the vdst operand, minding VGPR indexing.
void write_destination(Emitter& emitter, Row from, unsigned count = 1);
void write_destination_pair(Emitter& emitter, Row low, Row high);
// For a VGPR operand that micro-ops read and write, in whichever lanes they choose. `change` emits
// them for the row that it is given, which minds VGPR indexing.
void change_in_place(Emitter& emitter, Field field, const std::function<void(Row)>& change);

}  // namespace wavekiln::emu
