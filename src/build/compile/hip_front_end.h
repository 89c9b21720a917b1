#pragma once

#include "build/compile/job.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// Replaces each HIP input with its device side as bitcode, not yet optimised, and with the device
// libraries in it. What clang printed and the headers it read are added to `outcome`.
Result<> lower_hip_inputs(Job& job, const CompileOptions& options, Outcome& outcome);

}  // namespace wavekiln
