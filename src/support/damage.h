#pragma once

#include <string>
#include <utility>

#include "wavekiln/result.h"

namespace wavekiln {

// For a file of a known format whose contents make no sense.
inline Diagnostic damaged_file(std::string message) {
  return {Status::invalid_image, "not-a-code-object", std::move(message),
          "check that it was copied whole, or build it again"};
}

}  // namespace wavekiln
