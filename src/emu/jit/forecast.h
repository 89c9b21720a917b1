// What the JIT expects of a segment, from having watched it. The code checks each expectation, and
// gives up where one fails.
#pragma once

#include "emu/jit/pattern_guess.h"
#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {

class Forecast {
 public:
  // Each of these only ever goes from false to true.
  struct Caution {
    bool with_exec = false;      // It does not count on every lane being active.
    bool with_patterns = false;  // Nor on the patterns of addresses.
    bool with_values = false;    // Nor on their strides, nor on the usual cases.
    bool gave_up = false;        // The segment is better off with the interpreter.

    // What to stop counting on, when code that was made with `tried` has failed over values.
    bool& next_after(const Caution& tried) {
      return tried.with_patterns ? with_values : with_patterns;
    }

    bool operator==(const Caution&) const = default;
  };

  // Of a wave that is about to begin the segment.
  void note(const Segment& segment, const Wave& wave, HostSimd simd);

  [[nodiscard]] bool is_worth_compiling(const Segment& segment) const;
  [[nodiscard]] Recipe recipe_for(const Segment& segment) const;

  Caution caution;

 private:
  static constexpr unsigned widest_stride = 16;

  // How often each was seen.
  struct Votes {
    std::array<u32, widest_stride + 2> strides;  // The last is for no stride at all.
    std::array<u32, 3> memories;                 // By Form, from `in_global` on.
    PatternGuess pattern;
    u32 for_pattern;
  };

  void specialise(Operation& gather, const Votes& votes) const;

  u32 samples_ = 0;
  u32 partial_samples_ = 0;
  std::vector<Votes> votes_;  // For each gather.
};

}  // namespace wavekiln::emu::jit
