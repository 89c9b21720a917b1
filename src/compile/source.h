#pragma once

#include "compile/job.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// Tells the source's language, and makes text the same whichever editor saved it.
Result<Input> prepare_input(const Source& source);

}  // namespace wavekiln
