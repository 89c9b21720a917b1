#pragma once

#include "build/compile/job.h"

namespace wavekiln::lowering {

// From one MLIR file to a program, to SPIR-V, or to its device code as bitcode.
Outcome run_job(const Job& job);

}  // namespace wavekiln::lowering
