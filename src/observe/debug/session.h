// The debugger's side in the program. It runs one launch, at the orders of `wavekiln debug`.
#pragma once

#include "observe/replay/timeline.h"

namespace wavekiln::observe {

// `folder` has the command's socket.
Result<> debug_launch(Timeline& timeline, const Findings& findings, const std::string& folder);

}  // namespace wavekiln::observe
