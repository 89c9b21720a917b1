// gfx1250's barriers for fewer waves than a workgroup, and for more.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

struct NamedBarrier {
  u8 members = 0;
  u8 signals = 0;
};

// They are numbered from 1.
using NamedBarriers = std::array<NamedBarrier, 17>;

// One wave of each of a cluster's workgroups signals it, and any may wait.
class ClusterBarrier {
 public:
  void start(unsigned workgroups) { counts_ = {static_cast<u8>(workgroups), 0}; }

  // Says whether the signal was the first.
  bool signal() { return change(0, 1).signals == 0; }
  void leave() { change(-1, 0); }

  [[nodiscard]] u32 completed() const { return completed_; }

 private:
  struct Counts {
    u8 members;
    u8 signals;
  };

  Counts change(int members, int signals) {
    const std::scoped_lock lock(mutex_);
    const Counts before = counts_;
    counts_.members += members;
    counts_.signals += signals;
    if (counts_.signals != 0 && counts_.signals >= counts_.members) {
      counts_.signals = 0;
      ++completed_;
    }
    return before;
  }

  std::mutex mutex_;
  Counts counts_{};
  std::atomic<u32> completed_ = 0;
};

}  // namespace wavekiln::emu
