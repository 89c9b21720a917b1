// Most of a kernel's first instructions make addresses from the work-item's id, so their results
// count up evenly across the wave. This pass follows which VGPRs hold such a progression:
//
//   v_lshlrev_b32 v1, 2, v0          v0 has stride 1, so v1 has stride 4. Only its first lane is
//                                    computed, and its row is left unwritten.
//   global_load_dword v2, v1, s[0:1] The lanes are known to be contiguous. One check, one copy.
//   v_xor_b32 v3, v1, v2             This needs all of v1, so the row is written just before.
//
// A block is translated for what is known on entry, and hands what it knows to the blocks that it
// branches to. interpreter/deoptimise.h says what happens when a guess fails.
#pragma once

#include "emu/ir/block.h"
#include "emu/ir/progressions.h"

namespace wavekiln::emu {

void follow_progressions(Block& block, const Progressions& on_entry);

}  // namespace wavekiln::emu
