#pragma once

#include <string_view>
#include <utility>

#include "wavekiln/runtime.h"

namespace wavekiln {

// The card that "hip:1" or "cuda" means, with its number.
Result<std::pair<int, DeviceInfo>> choose_card(std::string_view backend, std::string_view number,
                                               Result<std::vector<DeviceInfo>> (*list)());

}  // namespace wavekiln
