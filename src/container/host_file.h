#pragma once

#include <optional>
#include <string>

#include "support/bytes.h"

namespace wavekiln {

// The .hip_fatbin section of a host program or library. It starts with the first of its bundles.
std::optional<Bytes> read_fat_binary_section(const std::string& path);

}  // namespace wavekiln
