// The pass that cuts a block into segments. The code of one has three parts:
//
//   s_add_u32 s4, s4, 1        *Early* work on slots, and the checks, come first,
//   v_add_u32 v0, s4, v0       then the loop over the batches of lanes,
//   v_cmp_lt_u32 vcc, v0, v1
//   s_and_b64 s[6:7], vcc, s[8:9]    and last the *late* work, which needs the flags of all lanes.
//
// So a segment ends where a lane would need a late result, or where EXEC has changed. Stores,
// branches and whatever goes across lanes are left to the interpreter.
#pragma once

#include "emu/ir/block.h"
#include "emu/jit/compiler.h"

namespace wavekiln::emu::jit {

void find_segments(Block& block, Compiler& compiler);

}  // namespace wavekiln::emu::jit
