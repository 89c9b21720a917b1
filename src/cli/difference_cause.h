// Takes `compare` on from the first wrong element, or a fault, to the instruction that causes it.
#pragma once

#include <llvm/Support/JSON.h>

#include "cli/run_comparison.h"
#include "observe/options.h"

namespace wavekiln::cli {

// Runs one of the two programs again, with the options that are in the environment.
using RunAgain = std::function<Result<>(unsigned side)>;

// Adds the cause to the difference's report, or why there is none. Gives it as JSON, which is empty
// in the second case. `options` are those of the first runs.
Result<llvm::json::Object> add_cause(RunDifference& difference,
                                     const std::array<RecordedRun, 2>& runs,
                                     observe::Options options, const RunAgain& run_again);

}  // namespace wavekiln::cli
