#pragma once

#include <string>

#include "build/compile/job.h"
#include "build/compile/worker/assembly_header.h"

namespace wavekiln {

// Gives a relocatable object. Warnings and included files are noted in `outcome`, and the
// instructions' lines in `lines`.
Result<std::string> assemble(const Assembly& assembly, const TargetId& target, int version,
                             Outcome& outcome, AssemblyLines& lines);

}  // namespace wavekiln
