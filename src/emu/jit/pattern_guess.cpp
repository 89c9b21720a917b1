#include "emu/jit/pattern_guess.h"

namespace wavekiln::emu::jit {

bool PatternGuess::agrees_with(const Lanes& addresses, LaneMask active, unsigned vector_lanes) {
  for (unsigned first = 0; first < row_lanes; first += vector_lanes) {
    const LaneMask own = active >> first & first_lanes(vector_lanes);
    if (own != 0 && !agrees_with_vector(&addresses[first], own)) return false;
  }
  return true;
}

bool PatternGuess::agrees_with_vector(const u32* addresses, LaneMask active) {
  const LaneMask shared = active & known_;
  if (shared == 0 && known_ != 0) return false;
  const u32 shift = addresses[first_lane(shared)] - seen_[first_lane(shared)];
  bool agrees = true;
  for_each_lane_in(shared,
                   [&](unsigned lane) { agrees &= addresses[lane] - shift == seen_[lane]; });
  if (!agrees) return false;
  for_each_lane_in(active, [&](unsigned lane) { seen_[lane] = addresses[lane] - shift; });
  known_ |= active;
  return true;
}

// A lane that was never active is put at the lowest address.
std::optional<Pattern> PatternGuess::pattern() const {
  const auto distance_of = [&](unsigned lane) {
    return i64{from_bits<i32>(seen_[lane] - seen_[first_lane(known_)])};
  };
  i64 lowest = 0;
  i64 highest = 0;
  for_each_lane_in(known_, [&](unsigned lane) {
    lowest = std::min(lowest, distance_of(lane));
    highest = std::max(highest, distance_of(lane));
  });
  if (known_ == 0 || highest - lowest > UINT16_MAX) return std::nullopt;
  Pattern pattern{};
  for_each_lane_in(known_, [&](unsigned lane) { pattern[lane] = distance_of(lane) - lowest; });
  return pattern;
}

}  // namespace wavekiln::emu::jit
