#pragma once

#include "edit/disasm/outline.h"

namespace wavekiln {

// Puts the kernels of `scion` in place of those of `stock`, and adds what else they need.
//
// If it is a listing of `stock`, a name means the same in both. Otherwise only kernels and exported
// variables are shared, and its other functions are its own, so that no other kernel changes.
Result<> graft(disasm::Outline& stock, disasm::Outline scion, bool is_own_listing);

}  // namespace wavekiln
