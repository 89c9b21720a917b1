// Works out which registers are live, over all the code that can be reached from a kernel's entry.
//
// Writing a VGPR ends the life of its old value only in the active lanes:
//
//   s_and_saveexec_b64 s[0:1], vcc
//   v_mov_b32 v1, 0
//   v_add_u32 v2, v1, v1            This sees only lanes of v1 that were just written,
//   s_or_b64 exec, exec, s[0:1]
//   v_add_u32 v3, v2, v2            but this sees others of v2.
//
// So a VGPR that is read after EXEC may have grown is *exposed*: it is live all the way back to the
// entry. The same goes for one that is read across lanes.
#pragma once

#include <functional>

#include "emu/ir/block.h"
#include "emu/ir/liveness.h"

namespace wavekiln::emu {

// `lower` gives the block at a device address, before any pass. It is empty if there is no code.
Liveness find_liveness(u64 entry_pc, const std::function<Block(u64 pc)>& lower);

}  // namespace wavekiln::emu
