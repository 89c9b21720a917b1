// Parsing HIP's headers takes clang a second, which is most of the time of a small kernel. For
// sources that all start with the same header, its parsed form is kept in the cache.
#pragma once

#include "support/program.h"
#include "support/temporary_folder.h"
#include "wavekiln/compile.h"

namespace wavekiln {

// The flags that make HIP start with that header. They suit only these options, which have one
// target, and hold for as long as `folder` does.
Words flags_to_start_with(const std::string& header, const CompileOptions& options,
                          const TemporaryFolder& folder);

}  // namespace wavekiln
