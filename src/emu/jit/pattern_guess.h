// Learns the Pattern of a load's addresses from the waves that come to it.
#pragma once

#include <optional>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

class PatternGuess {
 public:
  // Says whether each vector of that many lanes has the pattern so far. It takes over the lanes
  // that it has not yet seen active.
  bool agrees_with(const Lanes& addresses, LaneMask active, unsigned vector_lanes);

  // Empty if it has seen nothing, or if the lanes are too far apart.
  [[nodiscard]] std::optional<Pattern> pattern() const;

 private:
  bool agrees_with_vector(const u32* addresses, LaneMask active);

  std::array<u32, Pattern().size()> seen_{};  // Only their differences matter.
  LaneMask known_ = 0;
};

}  // namespace wavekiln::emu::jit
