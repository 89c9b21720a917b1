#pragma once

#include "wavekiln/compile.h"

namespace wavekiln {

Result<Format> parse_format(std::string_view name);

}  // namespace wavekiln
