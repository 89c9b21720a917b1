// The Debug Adapter Protocol, by which editors drive the debugger. A wave is one of its threads.
#pragma once

#include "support/program.h"

namespace wavekiln::cli {

// On stdin and stdout. `arguments` serve for a launch request that names no program.
Result<> serve_debug_adapter(const Words& arguments);

}  // namespace wavekiln::cli
