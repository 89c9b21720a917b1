// Where the lanes of one gather are expected to point.
#pragma once

#include "emu/jit/pattern_guess.h"
#include "emu/jit/votes.h"

namespace wavekiln::emu::jit {

class GatherForecast {
 public:
  // Of a wave that has an active lane.
  void note(const Operation& gather, const Wave& wave, HostSimd simd);

  // Settles its memory and its layout. A pattern is added to the others.
  void specialise(Operation& gather, Trust trust, HostSimd simd,
                  std::vector<Pattern>& patterns) const;

 private:
  static constexpr unsigned widest_stride = 16;

  [[nodiscard]] std::optional<u8> stride_of(const Operation& gather) const;
  [[nodiscard]] std::pair<Layout, std::optional<Pattern>> pattern_of(const Operation& gather,
                                                                     Trust trust,
                                                                     HostSimd simd) const;

  // How often each was seen.
  u32 samples_ = 0;
  std::array<u32, widest_stride + 2> strides_{};  // The last is for no stride at all.
  std::array<u32, 3> memories_{};                 // By Form, from `in_global` on.
  PatternGuess pattern_;
  Steady<Pattern> addresses_;  // Of a pull.
};

}  // namespace wavekiln::emu::jit
