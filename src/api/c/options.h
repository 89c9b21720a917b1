// The C interface takes options as a list of KEY=VALUE that ends with NULL, or is NULL.
#pragma once

#include "observe/options.h"
#include "wavekiln/compile.h"

namespace wavekiln {

Result<CompileOptions> compile_options_from(const char* const* words);
Result<observe::Options> watch_options_from(const char* const* words);

}  // namespace wavekiln
