#pragma once

#include "build/compile/job.h"
#include "formats/target/target_id.h"
#include "support/program.h"
#include "support/temporary_folder.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// Replaces each input in HIP or OpenCL C with its device code as bitcode that is not yet optimised.
// What clang printed and the headers it read are added to `outcome`.
Result<> lower_clang_inputs(Job& job, const CompileOptions& options, Outcome& outcome);

// How clang is run for HIP, but for its input and output. It holds for as long as `scratch` does.
Result<Words> hip_device_command(const TargetId& target, const CompileOptions& options,
                                 const TemporaryFolder& scratch);
// With these it also lists every file that it reads.
Words depfile_flags(const std::string& depfile);

}  // namespace wavekiln
