// What the workgroups of a launch tell each other through memory. memory_races.h explains it.
#pragma once

#include <algorithm>
#include <array>
#include <atomic>

#include "emu/semantics/types.h"

namespace wavekiln::observe {

// Three times, each of which speaks of the accesses before it.
struct News {
  emu::u32 made = 0;
  emu::u32 ended = 0;
  emu::u32 written_back = 0;

  void add(const News& more) {
    made = std::max(made, more.made);
    ended = std::max(ended, more.ended);
    written_back = std::max(written_back, more.written_back);
  }
};

// Lines share these places, which can only make more accesses seem ordered. The access that carries
// the news comes after `leave` and before `at`, and the host keeps that order.
class LaunchSignals {
 public:
  void leave(emu::u64 line, const News& news) {
    auto& [made, ended, written_back] = places_[place_of(line)];
    raise(made, news.made);
    raise(ended, news.ended);
    raise(written_back, news.written_back);
  }

  [[nodiscard]] News at(emu::u64 line) const {
    const auto& [made, ended, written_back] = places_[place_of(line)];
    return {made, ended, written_back};
  }

 private:
  static unsigned place_of(emu::u64 line) { return line * 0x9e37'79b9'7f4a'7c15 >> 56; }

  static void raise(std::atomic<emu::u32>& time, emu::u32 to) {
    for (emu::u32 old = time; old < to && !time.compare_exchange_weak(old, to);) continue;
  }

  std::array<std::array<std::atomic<emu::u32>, 3>, 256> places_{};
};

}  // namespace wavekiln::observe
