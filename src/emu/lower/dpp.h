// DPP lets an instruction take its first source from another lane, and switches off lanes by row,
// by bank, and where there is no such source. The switching off is done by narrowing EXEC for the
// length of the instruction, so the operation itself needs no DPP form.
#pragma once

#include "emu/interpreter/register_file.h"
#include "emu/lower/emitter.h"

namespace wavekiln::emu {

inline bool has_dpp(const isa::Instruction& instruction) {
  return instruction.has(Field::dpp_ctrl) || instruction.has(Field::dpp8);
}

struct DppPattern {
  std::array<u8, row_lanes> source{};  // Beyond the row if there is none.
  LaneMask allowed = all_lanes;        // By the row and bank masks.
  LaneMask reads_zero = all_lanes;     // Instead of being switched off, when it has no source.
  LaneMask always_readable = 0;        // Even if inactive.
};

DppPattern dpp_pattern(const isa::Instruction& instruction);

// If the instruction has DPP, gives the rearranged source and narrows EXEC until end_dpp.
Row begin_dpp(Emitter& emitter, Row source, unsigned dwords = 1);
void end_dpp(Emitter& emitter);

}  // namespace wavekiln::emu
