#pragma once

#include <string>
#include <vector>

#include "formats/object/metadata.h"

namespace wavekiln {

// For each argument that is not hidden, as ParameterInfo::type spells it. The types come from the
// kernel's mangled name, else from its metadata.
std::vector<std::string> parameter_types(const KernelMetadata& kernel);

}  // namespace wavekiln
