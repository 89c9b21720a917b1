// What the JIT expects of a segment, from having watched it. The code checks each expectation, and
// gives up where one fails.
#pragma once

#include "emu/jit/pattern_guess.h"
#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {

class Forecast {
 public:
  // What the code counts on. Each level has all that those after it have.
  enum class Trust : u8 {
    whole_waves,  // Patterns across a wave, and steady values.
    vectors,      // Patterns within each vector.
    strides,      // And the usual cases.
    nothing,
  };

  // It only ever grows.
  struct Caution {
    bool with_exec = false;  // It expects nothing of EXEC.
    Trust trust = Trust::whole_waves;
    bool gave_up = false;  // The segment is better off with the interpreter.

    // For when code that was made with `tried` has failed over values.
    void trust_less_than(Trust tried) {
      if (tried == trust && trust != Trust::nothing)
        trust = static_cast<Trust>(static_cast<u8>(trust) + 1);
    }

    bool operator==(const Caution&) const = default;
  };

  // Of a wave that is about to begin the segment.
  void note(const Segment& segment, const Wave& wave, HostSimd simd);

  [[nodiscard]] bool is_worth_compiling(const Segment& segment, Request::Shape shape) const;
  [[nodiscard]] Recipe recipe_for(const Segment& segment, Request::Shape shape) const;

  Caution caution;

 private:
  static constexpr unsigned widest_stride = 16;

  // The first value that was seen, and how often.
  template <class T>
  struct Steady {
    T value{};
    u32 votes = 0;

    void note(const T& seen) {
      if (votes == 0) value = seen;
      votes += seen == value ? 1 : 0;
    }
  };

  // How often each was seen.
  struct GatherVotes {
    std::array<u32, widest_stride + 2> strides{};  // The last is for no stride at all.
    std::array<u32, 3> memories{};                 // By Form, from `in_global` on.
    PatternGuess pattern;
    Steady<Pattern> addresses;  // Of a pull.

    void note(const Operation& gather, const Wave& wave, HostSimd simd);
    [[nodiscard]] u32 total() const { return memories[0] + memories[1] + memories[2]; }
  };

  [[nodiscard]] u8 grain_of_exec(Request::Shape shape) const;
  void specialise(Operation& gather, const GatherVotes& votes, HostSimd simd, Recipe& recipe) const;

  u32 samples_ = 0;
  std::array<u32, 7> grains_{};  // Samples, by the logarithm of their Outline::exec_grain.
  std::vector<GatherVotes> gathers_;
  std::vector<Steady<u32>> selectors_;
};

}  // namespace wavekiln::emu::jit
