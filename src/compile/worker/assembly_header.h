// The assembler has to be set up for the right processor, wave size and code object version before
// it starts, so these are read from the text first.
#pragma once

#include <string>

#include "compile/job.h"
#include "compile/worker/settle.h"

namespace wavekiln {

struct Assembly {
  Claims claims;
  bool is_wave64 = false;
  bool has_v3_metadata = false;
  // The source with its target and version directives blanked, every line still in its place.
  // LLVM compares .amdgcn_target as text, and so refuses harmless spellings like "amdgcn--amdhsa".
  std::string text;
};

Result<Assembly> read_assembly(const Input& input);

}  // namespace wavekiln
