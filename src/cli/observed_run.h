#pragma once

#include "cli/observe_flags.h"

namespace wavekiln::cli {

// By this command, or by one that has started it.
bool is_observed();

// Returns in a child whose emulator is observed. The parent sums up what was found, and exits.
// `subject` is the program or the code object.
Result<> go_on_observed(const ObserveFlags& flags, const std::string& subject);

}  // namespace wavekiln::cli
