#pragma once

#include <optional>
#include <string>

#include "support/bytes.h"

namespace wavekiln {

// The first bundle in the .hip_fatbin section of a host program or library.
std::optional<Bytes> read_first_bundle(const std::string& path);

}  // namespace wavekiln
