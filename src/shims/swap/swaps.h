#pragma once

#include <span>
#include <string>

#include "support/patchwork.h"
#include "wavekiln/result.h"

namespace wavekiln {

struct Swap {
  std::string name;
  ByteView old_image;
  Patchwork new_image;
};

// Leaves the table for the program that this process is about to become.
Result<> publish_swaps(std::span<const Swap> swaps);

}  // namespace wavekiln
