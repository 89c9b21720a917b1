#include "emu/jit/pattern_guess.h"

namespace wavekiln::emu::jit {

void PatternGuess::note(const Lanes& addresses, LaneMask active, unsigned vector_lanes) {
  Lanes starts{};
  LaneMask active_vectors = 0;
  for (unsigned first = 0; first < row_lanes; first += vector_lanes) {
    const LaneMask own = active >> first & first_lanes(vector_lanes);
    if (own == 0) continue;
    const std::optional<u32> start = lanes_.fit(&addresses[first], own);
    if (!start) return;
    starts[first / vector_lanes] = *start;
    active_vectors |= LaneMask{1} << first / vector_lanes;
  }
  ++votes_for_vectors;
  votes_for_wave += vectors_.fit(starts.data(), active_vectors) ? 1 : 0;
}

std::optional<Pattern> PatternGuess::in_wave(unsigned vector_lanes) const {
  const std::optional<Pattern> within = lanes_.pattern();
  const std::optional<Pattern> starts = vectors_.pattern();
  if (!within || !starts) return std::nullopt;
  Pattern pattern{};
  for (unsigned lane = 0; lane < row_lanes; ++lane) {
    if (__builtin_add_overflow((*starts)[lane / vector_lanes], (*within)[lane % vector_lanes],
                               &pattern[lane]))
      return std::nullopt;
  }
  return pattern;
}

std::optional<u32> PatternGuess::Differences::fit(const u32* numbers, LaneMask given) {
  const LaneMask shared = given & known_;
  if (shared == 0 && known_ != 0) return std::nullopt;
  const u32 shift = shared != 0 ? numbers[first_lane(shared)] - seen_[first_lane(shared)] : 0;
  bool agrees = true;
  for_each_lane_in(shared, [&](unsigned at) { agrees &= numbers[at] - shift == seen_[at]; });
  if (!agrees) return std::nullopt;
  for_each_lane_in(given, [&](unsigned at) { seen_[at] = numbers[at] - shift; });
  known_ |= given;
  return shift;
}

// A number that was never given is taken to be the lowest.
std::optional<Pattern> PatternGuess::Differences::pattern() const {
  const auto distance_of = [&](unsigned at) {
    return i64{from_bits<i32>(seen_[at] - seen_[first_lane(known_)])};
  };
  i64 lowest = 0;
  i64 highest = 0;
  for_each_lane_in(known_, [&](unsigned at) {
    lowest = std::min(lowest, distance_of(at));
    highest = std::max(highest, distance_of(at));
  });
  if (known_ == 0 || highest - lowest > UINT16_MAX) return std::nullopt;
  Pattern pattern{};
  for_each_lane_in(known_, [&](unsigned at) { pattern[at] = distance_of(at) - lowest; });
  return pattern;
}

}  // namespace wavekiln::emu::jit
