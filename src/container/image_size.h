#pragma once

#include <cstdint>

#include "support/bytes.h"

namespace wavekiln {

// HIP's load calls take an address and no length, so the length has to come from the headers.
// Given the first bytes of an image, says how many it has as far as those bytes tell. Read that
// many and ask again, until the answer stops growing.
std::uint64_t image_size_so_far(ByteView prefix);

}  // namespace wavekiln
