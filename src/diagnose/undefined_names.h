#pragma once

#include <string>
#include <string_view>

namespace wavekiln {

// How to get a definition of a symbol that device code uses.
std::string where_to_define(std::string_view name);

}  // namespace wavekiln
