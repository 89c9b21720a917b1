#pragma once

#include "build/compile/job.h"
#include "formats/target/vendor.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// A warning for each option that can do nothing for these inputs and this vendor. It is no error,
// since a build system may give the same options to all its files.
std::vector<Diagnostic> unused_options(const CompileOptions& options, std::span<const Input> inputs,
                                       Vendor vendor);

}  // namespace wavekiln
