#include "shims/hip/allocations.h"

namespace wavekiln::hip {

void Allocations::add(const Allocation& allocation) {
  const std::scoped_lock lock(mutex_);
  by_start_.emplace(allocation.buffer.address(), allocation);
}

std::optional<Allocation> Allocations::holding(const void* address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return std::nullopt;
  const Allocation& allocation = std::prev(after)->second;
  if (allocation.offset_of(address) >= allocation.buffer.size()) return std::nullopt;
  return allocation;
}

// Dropping a buffer waits for the device, so these two let go of the lock first.

void Allocations::remove(const void* start) {
  std::unique_lock lock(mutex_);
  const auto removed = by_start_.extract(start);
  lock.unlock();
}

void Allocations::clear() {
  std::unique_lock lock(mutex_);
  const auto removed = std::exchange(by_start_, {});
  lock.unlock();
}

std::size_t Allocations::total_bytes() const {
  const std::scoped_lock lock(mutex_);
  std::size_t total = 0;
  for (const auto& [start, allocation] : by_start_) {
    if (allocation.kind != Allocation::Kind::variable) total += allocation.buffer.size();
  }
  return total;
}

}  // namespace wavekiln::hip
