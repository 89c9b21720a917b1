// Compiles and assembles with the programs of the user's own LLVM, which may know instructions that
// this one does not. Its input goes to it unrepaired, and its objects are linked like any others.
#pragma once

#include "build/compile/job.h"
#include "build/compile/worker/assembly_header.h"

namespace wavekiln {

Result<std::string> assemble_with_other_llvm(const Assembly& assembly, const Job& job,
                                             const TargetId& target, int version, Outcome& outcome);

// Gives what the job's last stage asks for, but at most a relocatable object.
Result<std::string> compile_with_other_llvm(const Input& ir, const Job& job, const TargetId& target,
                                            int version, Outcome& outcome);

}  // namespace wavekiln
