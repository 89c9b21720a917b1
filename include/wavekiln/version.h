#pragma once

#include <string_view>

#include "wavekiln/result.h"

namespace wavekiln {

// Such as "0.1.0".
WAVEKILN_API std::string_view version();
// Of the LLVM that it was built with.
WAVEKILN_API std::string_view llvm_version();

}  // namespace wavekiln
