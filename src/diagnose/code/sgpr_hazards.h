// Once the vector ALU has read an SGPR, RDNA 4 no longer holds back a read of a later write to it.
// RDNA 3 has the same fault in a wave of 64, for an SGPR that was read as a lane mask.
//
//   v_add_nc_u32 v0, s4, v0          From here on, s4 and s5 are *exposed*.
//   s_add_co_i32 s4, s4, 1           This write is *unsettled*,
//   s_wait_alu depctr_sa_sdst(0)     until this wait,
//   s_cmp_lt_u32 s4, s6              without which this may read the old value.
//
// The conditions are those that LLVM inserts such waits by.
#pragma once

#include "diagnose/code/graph.h"

namespace wavekiln::code {

void check_sgpr_hazards(const Graph& graph, bool is_wave32, Faults& faults);

}  // namespace wavekiln::code
