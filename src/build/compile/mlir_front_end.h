// MLIR is lowered by a worker of its own, so that other builds do not pay for loading it.
#pragma once

#include "build/compile/job_runner.h"

namespace wavekiln {

// Replaces each MLIR input with its GPU modules as bitcode, not yet optimised.
Result<> lower_mlir_inputs(Job& job, Outcome& outcome);

// For what only MLIR can become: a whole program, or SPIR-V.
Finished build_from_mlir(Job job);

}  // namespace wavekiln
