// What the JIT expects of a segment, from having watched it. The code checks each expectation, and
// gives up where one fails.
#pragma once

#include <map>

#include "emu/jit/gather_forecast.h"
#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {

class Forecast {
 public:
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

  Forecast() = default;
  Forecast(const Segment& segment, Request::Shape shape);

  // Of a wave that is about to begin the segment.
  void note(const Wave& wave);

  [[nodiscard]] bool is_worth_compiling() const;
  // Whether few lanes are active, and those lie apart. A chain does well with neighbours.
  [[nodiscard]] bool has_scattered_lanes() const;
  [[nodiscard]] Recipe recipe() const;

  Caution caution;

 private:
  [[nodiscard]] u8 grain_of_exec() const;

  const Segment* segment_ = nullptr;
  Request::Shape shape_{};
  u32 samples_ = 0;
  // In all the samples, if the active lanes are packed and if they are not.
  u32 narrow_groups_ = 0;
  u32 unpacked_groups_ = 0;
  std::array<u32, 7> grains_{};  // Samples, by the logarithm of their Outline::exec_grain.
  std::vector<GatherForecast> gathers_;
  std::map<u32, Steady<u32>> selectors_;  // By slot.
};

}  // namespace wavekiln::emu::jit
