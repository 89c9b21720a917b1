// Dropping a buffer waits for its device, so that is always done after the lock is released.
#include "shims/hip/allocations.h"
#include "support/try.h"

namespace wavekiln::hip {

bool Allocations::may_reach(int device, const Allocation& allocation) const {
  if (allocation.kind == Allocation::Kind::variable) return false;
  return allocation.kind != Allocation::Kind::device ||
         peers_.contains({device, allocation.device});
}

Result<> Allocations::update_mappings(Entry& entry, std::vector<Buffer>& dropped) const {
  const Allocation& allocation = entry.allocation;
  for (int device = 0; device < std::ssize(devices_); ++device) {
    const bool is_wanted = device != allocation.device && may_reach(device, allocation);
    if (is_wanted == entry.mappings.contains(device)) continue;
    if (is_wanted) {
      entry.mappings.emplace(device, TRY(devices_[device].map_host_memory(
                                         allocation.buffer.address(), allocation.buffer.size())));
    } else {
      dropped.push_back(entry.mappings.extract(device).mapped());
    }
  }
  return {};
}

Result<> Allocations::add(const Allocation& allocation) {
  Entry entry{allocation};
  std::vector<Buffer> dropped;
  const std::scoped_lock lock(mutex_);
  TRY(update_mappings(entry, dropped));
  by_start_.emplace(allocation.buffer.address(), entry);
  return {};
}

std::optional<Allocation> Allocations::holding(const void* address) const {
  const std::scoped_lock lock(mutex_);
  const auto after = by_start_.upper_bound(address);
  if (after == by_start_.begin()) return std::nullopt;
  const Allocation& allocation = std::prev(after)->second.allocation;
  if (allocation.offset_of(address) >= allocation.buffer.size()) return std::nullopt;
  return allocation;
}

Result<Buffer> Allocations::as_seen_by(int device, const Allocation& allocation) const {
  const Buffer& own = allocation.buffer;
  if (device == allocation.device) return own;
  const std::scoped_lock lock(mutex_);
  const auto entry = by_start_.find(own.address());
  if (entry != by_start_.end() && entry->second.mappings.contains(device))
    return entry->second.mappings.at(device);
  return devices_[device].map_host_memory(own.address(), own.size());
}

void Allocations::remove(const void* start) {
  std::unique_lock lock(mutex_);
  const auto removed = by_start_.extract(start);
  lock.unlock();
}

void Allocations::remove_all_of(int device) {
  std::vector<Entry> removed;
  const std::scoped_lock lock(mutex_);
  std::erase_if(by_start_, [&](const auto& item) {
    const Allocation& allocation = item.second.allocation;
    if (allocation.device != device || allocation.kind == Allocation::Kind::managed_variable)
      return false;
    removed.push_back(item.second);
    return true;
  });
}

Result<bool> Allocations::set_peer_access(int device, int peer, bool is_allowed) {
  std::vector<Buffer> dropped;
  const std::scoped_lock lock(mutex_);
  const bool changes =
      is_allowed ? peers_.insert({device, peer}).second : peers_.erase({device, peer}) == 1;
  for (auto& [start, entry] : by_start_) TRY(update_mappings(entry, dropped));
  return changes;
}

std::size_t Allocations::bytes_used_on(int device) const {
  const std::scoped_lock lock(mutex_);
  std::size_t total = 0;
  for (const auto& [start, entry] : by_start_) {
    const Allocation& allocation = entry.allocation;
    if (allocation.device == device && allocation.kind != Allocation::Kind::variable)
      total += allocation.buffer.size();
  }
  return total;
}

}  // namespace wavekiln::hip
