// What clang's flags mean for assembly. A .S file gets its macros from the preprocessor; a .s file
// has none, and gets -D as symbols of the assembler.
#pragma once

#include "build/compile/job.h"
#include "support/program.h"

namespace wavekiln {

// Those of the flags that say something about assembly, with their values.
Words flags_for_assembly(const Words& flags);

// Preprocesses the .S inputs, and sets Job::assembler from CompileOptions::hip_flags.
Result<> prepare_assembly(Job& job, const CompileOptions& options, Outcome& outcome);

}  // namespace wavekiln
