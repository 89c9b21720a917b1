#pragma once

#include <llvm/Support/JSON.h>

#include "cli/observe_flags.h"

namespace wavekiln::cli {

// Prints and writes what the flags ask for, of the profiles that a run has left in the folder. It
// adds them to the JSON report's `kernels`, which may have statistics already.
Result<> give_profiles(const ObserveFlags& flags, const std::string& folder,
                       const std::string& subject, llvm::json::Array& kernels);

}  // namespace wavekiln::cli
