// Makes checking an access, doing it and recording it one step for the other host threads. Two
// workgroups that race at the same moment would otherwise each find the history without the other.
#pragma once

#include <atomic>
#include <vector>

#include "emu/semantics/types.h"

namespace wavekiln::observe {

// The locks that one workgroup holds. Each stands for many stretches of memory.
class LineLocks {
 public:
  LineLocks() = default;
  LineLocks(const LineLocks&) = delete;
  LineLocks& operator=(const LineLocks&) = delete;
  ~LineLocks() { release(); }

  // Takes those of all the items' `line`s. It holds none while it waits, so there is no deadlock.
  void take(const auto& items) {
    for (auto item = items.begin(); item != items.end();)
      item = take_or_wait(item->line) ? item + 1 : items.begin();
  }

  void release() {
    for (Lock* lock : held_) lock->store(nullptr, std::memory_order_release);
    held_.clear();
  }

 private:
  using Lock = std::atomic<const LineLocks*>;

  // False if it has had to give up the others.
  bool take_or_wait(emu::u64 address);

  std::vector<Lock*> held_;
};

}  // namespace wavekiln::observe
