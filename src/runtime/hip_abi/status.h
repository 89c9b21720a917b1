// Between HIP's status codes and wavekiln's diagnostics, in both directions.
#pragma once

#include "runtime/hip_abi/abi.h"
#include "wavekiln/result.h"

namespace wavekiln::hip {

const char* name_of(Error error);

// What the real runtime returns in the same situation.
Error error_for(const Diagnostic& diagnostic);
Status status_for(Error error);

}  // namespace wavekiln::hip
