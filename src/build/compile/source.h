#pragma once

#include "build/compile/job.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// As for hipcc, C++ counts as HIP.
bool is_hip_name(const std::filesystem::path& name);

// Tells the source's language, and makes text the same whichever editor saved it.
Result<Input> prepare_input(const Source& source);

// For clang: a source that goes in by a pipe has to be told its name.
std::string with_line_directive(const Input& input);

}  // namespace wavekiln
