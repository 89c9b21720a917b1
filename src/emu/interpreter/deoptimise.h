// A block that follows progressions makes guesses, such as that EXEC is full. Where one fails, the
// wave *deoptimises*: it writes the rows that it has put off, and does the instruction again in
// code that assumes nothing.
#pragma once

#include "emu/interpreter/handler.h"
#include "emu/ir/progressions.h"

namespace wavekiln::emu {

// What was known before the instruction, and its address.
struct Deoptimisation {
  Progressions known;
  u64 pc;
};

void write_put_off_rows(Wave& wave, const Progressions& known);
[[gnu::cold]] const Step* deoptimise(Wave& wave, const Step& step, const Deoptimisation& plan);

// Its data is the plan.
extern const Primitive& always_deoptimise;

// Writes the row of a progression, from its first lane in src[0] and its stride in `offset`.
extern const Primitive& spread;

extern const Primitive& copy_slot;

}  // namespace wavekiln::emu
