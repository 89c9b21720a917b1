// Learns the Pattern of a load's addresses from the waves that come to it.
#pragma once

#include <optional>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

class PatternGuess {
 public:
  // A vector has that many lanes.
  void note(const Lanes& addresses, LaneMask active, unsigned vector_lanes);

  // These are empty if it has seen nothing, or if the lanes are too far apart.
  [[nodiscard]] std::optional<Pattern> in_each_vector() const { return lanes_.pattern(); }
  [[nodiscard]] std::optional<Pattern> in_wave(unsigned vector_lanes) const;

  // How many waves had each of those.
  u32 votes_for_vectors = 0;
  u32 votes_for_wave = 0;

 private:
  // A few numbers, of which only the differences matter.
  class Differences {
   public:
    // By how much these are all larger, if they are. It takes over those that it has not yet seen.
    std::optional<u32> fit(const u32* numbers, LaneMask given);
    [[nodiscard]] std::optional<Pattern> pattern() const;

   private:
    std::array<u32, vector_lanes_of(HostSimd::avx512)> seen_{};
    LaneMask known_ = 0;
  };

  Differences lanes_;    // Within a vector.
  Differences vectors_;  // Within the wave.
};

}  // namespace wavekiln::emu::jit
