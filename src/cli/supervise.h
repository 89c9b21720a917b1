#pragma once

#include "cli/observe_flags.h"

namespace wavekiln::cli {

// Splits the process, and returns only in the child, whose emulator is then observed. The parent
// waits, sums up what was found, and exits. So a program that crashes still gets its report.
//
// No thread may have been started. `inputs` are files that must not be overwritten.
Result<> go_on_supervised(const ObserveFlags& flags, std::span<const std::string> inputs);

}  // namespace wavekiln::cli
