#pragma once

#include <cstdint>

#include "support/bytes.h"

namespace wavekiln {

// HIP's load calls take an address and no length, so the length has to come from the headers.
// Gives the code object or bundle at the start of `readable`, and touches nothing after it.
ByteView first_image_in(ByteView readable);

}  // namespace wavekiln
