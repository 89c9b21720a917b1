// The global wave sync unit: barriers for waves of different workgroups. The device libraries build
// a cooperative launch's grid-wide barrier on it.
#pragma once

#include <array>
#include <atomic>
#include <mutex>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

class GlobalWaveSync {
 public:
  static constexpr unsigned resource_count = 64;

  // Counts are of the waves that take part, less one.
  void initialise(unsigned resource, u32 others) {
    const std::scoped_lock lock(mutex_);
    barriers_[resource].awaited = u64{others} + 1;
  }

  // Gives the phase that the wave has to see end. A barrier that was not initialised goes by the
  // count of its first wave, which is what the runtime would have initialised it to.
  u32 arrive(unsigned resource, u32 others) {
    const std::scoped_lock lock(mutex_);
    Barrier& barrier = barriers_[resource];
    if (barrier.awaited == 0) barrier.awaited = u64{others} + 1;
    return --barrier.awaited == 0 ? barrier.phase++ : barrier.phase.load();
  }

  [[nodiscard]] bool has_ended(unsigned resource, u32 phase) const {
    return barriers_[resource].phase != phase;
  }

 private:
  struct Barrier {
    u64 awaited = 0;
    std::atomic<u32> phase = 0;
  };

  std::mutex mutex_;
  std::array<Barrier, resource_count> barriers_;
};

}  // namespace wavekiln::emu
