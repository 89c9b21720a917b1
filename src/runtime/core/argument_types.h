#pragma once

#include "wavekiln/runtime.h"

namespace wavekiln {

// See Kernel::check_types.
Result<> check_argument_types(const KernelInfo& kernel, std::span<const std::string> types);

}  // namespace wavekiln
