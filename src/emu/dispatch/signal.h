#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "emu/semantics/types.h"
#include "wavekiln/result.h"

namespace wavekiln::emu {

// Counts the packets that have yet to end, and keeps the first failure among them. It has to
// outlive the packets that name it.
class Signal {
 public:
  using Clock = std::chrono::steady_clock;

  explicit Signal(i64 pending = 1) : pending_(pending) {}

  // As a packet names it.
  [[nodiscard]] u64 handle() const;
  static Signal& from(u64 handle);

  void complete(const Result<>& outcome);

  [[nodiscard]] bool is_reached() const;
  Result<> wait() const;
  // When it was reached.
  [[nodiscard]] Clock::time_point time() const;

 private:
  mutable std::mutex mutex_;
  mutable std::condition_variable reached_;
  i64 pending_;
  Result<> outcome_;
  Clock::time_point time_;
};

}  // namespace wavekiln::emu
