#pragma once

#include <llvm/Support/JSON.h>

#include "cli/observe_flags.h"
#include "cli/run_comparison.h"

namespace wavekiln::cli {

// Prints and writes what the flags ask for, of the profiles that a run has left in the folder. It
// adds them to the JSON report's `kernels`, which may have statistics already.
Result<> give_profiles(const ObserveFlags& flags, const std::string& folder,
                       const std::string& subject, llvm::json::Array& kernels);

// What `compare --profile` says, for each device in turn.
struct SpeedComparison {
  std::string text;
  llvm::json::Array verdicts;

  Result<> add(const std::array<RecordedRun, 2>& runs);
};

}  // namespace wavekiln::cli
