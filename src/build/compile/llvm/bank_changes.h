#pragma once

namespace wavekiln {

// Keeps LLVM 22 from misplacing s_set_vgpr_msb, in all the code that this process generates.
void keep_bank_changes_below_barriers();

}  // namespace wavekiln
