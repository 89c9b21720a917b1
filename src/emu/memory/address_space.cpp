#include "emu/memory/address_space.h"

#include <algorithm>
#include <bit>
#include <mutex>
#include <ranges>
#include <utility>

#include "support/host.h"

namespace wavekiln::emu {
namespace {

constexpr unsigned own_table = 0;

unsigned table_for_lent(std::uint64_t size) { return own_table + 1 + std::bit_width(size); }

unsigned table_for(const Allocation& allocation) {
  return allocation.owner == Owner::program ? table_for_lent(allocation.size) : own_table;
}

auto first_after(auto& table, std::uint64_t address) {
  return table.upper_bound({address, UINT64_MAX});
}

auto* last_before(auto& tables, std::uint64_t address, const auto& is_wanted) {
  decltype(&tables.at(own_table).begin()->second) found = nullptr;
  std::pair<std::uint64_t, std::uint64_t> earliest;
  for (auto& [number, table] : tables) {
    for (auto& [place, allocation] :
         std::ranges::subrange(std::reverse_iterator(first_after(table, address)), table.rend())) {
      if (place < earliest) break;
      const bool is_found = is_wanted(allocation);
      if (is_found) found = &allocation;
      // Only lent memory can lie inside another allocation, so the search ends at any other.
      if (is_found || number == own_table) earliest = place;
      // The rest of this table are too small to reach the address.
      if (table_for_lent(address - allocation.base) > number) break;
    }
  }
  return found;
}

}  // namespace

AddressSpace& AddressSpace::of_process() {
  // A lock could be left held by a fork.
  static std::atomic<AddressSpace*> current = nullptr;
  AddressSpace* space = current;
  if (space != nullptr && space->fork_depth_ == fork_depth()) return *space;
  std::unique_ptr<AddressSpace> fresh(new AddressSpace(fork_depth()));
  return current.compare_exchange_strong(space, fresh.get()) ? *fresh.release() : *space;
}

AddressSpace::Claim::Claim(AddressSpace& space, const Allocation& allocation, Mapping pages)
    : space_(space), pages_(std::move(pages)) {
  const std::scoped_lock lock(space_.mutex_);
  entry_ = space_.tables_[table_for(allocation)]
               .emplace(std::pair(allocation.base, ++space_.made_), allocation)
               .first;
}

AddressSpace::Claim::~Claim() {
  Table::node_type removed;  // Its records are dropped outside the lock.
  const std::scoped_lock lock(space_.mutex_);
  removed = space_.tables_[table_for(entry_->second)].extract(entry_);
  if (space_.pins_.empty()) return;
  space_.still_mapped_.emplace_back(std::move(pages_)).discard();
  ++space_.frees_;
}

void AddressSpace::Claim::change(const std::function<void(Allocation&)>& edit) {
  const std::scoped_lock lock(space_.mutex_);
  edit(entry_->second);
}

AddressSpace::Pin::Pin(AddressSpace& space) : space_(space) {
  const std::scoped_lock lock(space_.mutex_);
  frees_seen_ = space_.pins_.insert(space_.frees_);
}

void AddressSpace::Pin::renew() {
  const std::scoped_lock lock(space_.mutex_);
  space_.pins_.erase(std::exchange(frees_seen_, space_.pins_.insert(space_.frees_)));
  space_.unmap_unpinned();
}

AddressSpace::Pin::~Pin() {
  const std::scoped_lock lock(space_.mutex_);
  space_.pins_.erase(frees_seen_);
  space_.unmap_unpinned();
}

void AddressSpace::unmap_unpinned() {
  const std::uint64_t unseen = pins_.empty() ? 0 : frees_ - *pins_.begin();
  while (still_mapped_.size() > unseen) still_mapped_.pop_front();
}

bool AddressSpace::set_peer_access(DeviceId device, DeviceId peer, bool is_allowed) {
  const std::scoped_lock lock(mutex_);
  return is_allowed ? peers_.emplace(device, peer).second : peers_.erase({device, peer}) == 1;
}

std::optional<Allocation> AddressSpace::find(std::uint64_t address, const Filter& is_wanted) const {
  const std::shared_lock lock(mutex_);
  const Allocation* found = last_before(tables_, address, is_wanted);
  return found != nullptr ? std::optional(*found) : std::nullopt;
}

std::optional<Region> AddressSpace::region_before(std::uint64_t address, DeviceId device) const {
  const std::shared_lock lock(mutex_);
  const auto is_reached = [&](const Allocation& it) {
    return (it.device == device || it.is_for_all_devices ||
            std::ranges::count(it.guests, device) != 0 ||
            (it.owner == Owner::device_buffer && peers_.contains({device, it.device}))) &&
           (!it.may_vanish || is_mapped(pointer_to(it.base), it.size));
  };
  const Allocation* found = last_before(tables_, address, is_reached);
  if (found == nullptr) return std::nullopt;
  if (found->owner == Owner::program) {
    // Of those that overlap, the one that goes furthest.
    last_before(tables_, address, [&](const Allocation& it) {
      if (it.base + it.size > found->base + found->size && is_reached(it)) found = &it;
      return false;
    });
  }
  const std::uint64_t read_only = found->read_only_bytes;
  if (address - found->base < read_only || read_only == found->size)
    return Region{found->base, read_only};
  const bool is_shared = found->owner == Owner::host_buffer || found->owner == Owner::program ||
                         found->device != device;
  return Region{found->base + read_only, found->size - read_only, true, is_shared};
}

void AddressSpace::change(std::uint64_t address, const Filter& is_wanted,
                          const std::function<void(Allocation&)>& edit) {
  const std::scoped_lock lock(mutex_);
  if (Allocation* found = last_before(tables_, address, is_wanted)) edit(*found);
}

std::pair<std::uint64_t, std::uint64_t> AddressSpace::gap_around(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const Table& own = tables_.at(own_table);
  const auto after = first_after(own, address);
  const Allocation* before = after == own.begin() ? nullptr : &std::prev(after)->second;
  return {before == nullptr ? 0 : before->base + before->size + page_bytes,
          after == own.end() ? UINT64_MAX : after->second.base};
}

void AddressSpace::for_each(const std::function<void(const Allocation&)>& visit) const {
  const std::shared_lock lock(mutex_);
  for (const auto& [number, table] : tables_) {
    for (const auto& [place, allocation] : table) visit(allocation);
  }
}

std::size_t AddressSpace::allocation_count() const {
  const std::shared_lock lock(mutex_);
  std::size_t count = 0;
  for (const auto& [number, table] : tables_) count += table.size();
  return count;
}

}  // namespace wavekiln::emu
