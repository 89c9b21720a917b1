// A record holds its buffer, and so keeps the allocation that it hangs on alive. Dropping a buffer
// waits for its device, so that is always done after the locks are released.
#include "api/hip/allocations.h"

#include "support/try.h"

namespace wavekiln::hip {
namespace {

using emu::address_of;

bool has_record(const emu::Allocation& allocation) { return allocation.api_record != nullptr; }

bool reaches(const Emulator& device, const Buffer& buffer) {
  const auto region = device.memory().region_before(address_of(buffer.address()));
  return region && region->holds(address_of(buffer.address()), 1);
}

}  // namespace

std::shared_ptr<Allocations::Record> Allocations::record_before(const void* address) const {
  // Registered memory may overlap.
  const auto found = space().find(address_of(address), [&](const emu::Allocation& it) {
    return has_record(it) && address_of(address) - it.base < it.size;
  });
  return found ? std::static_pointer_cast<Record>(found->api_record) : nullptr;
}

void Allocations::for_each_record(const std::function<void(Record&)>& visit) const {
  space().for_each([&](const emu::Allocation& allocation) {
    if (has_record(allocation)) visit(*static_cast<Record*>(allocation.api_record.get()));
  });
}

void Allocations::add(Allocation allocation) {
  if (allocation.serial == 0) allocation.serial = ++added_;
  const emu::DeviceId device = devices_[allocation.device].memory().id();
  const void* start = allocation.buffer.address();
  const std::scoped_lock lock(mutex_);
  space().change(
      address_of(start), [&](const emu::Allocation& it) { return it.device == device; },
      [&](emu::Allocation& it) {
        it.is_for_all_devices = allocation.is_host_memory() || allocation.is_managed();
        if (!has_record(it)) it.api_record = std::make_shared<Record>();
        static_cast<Record*>(it.api_record.get())->insert_or_assign(start, allocation);
      });
}

std::optional<Allocation> Allocations::holding(const void* address) const {
  const std::scoped_lock lock(mutex_);
  const auto record = record_before(address);
  if (record == nullptr) return mapped_at(address);
  const auto after = record->upper_bound(address);
  if (after == record->begin()) return std::nullopt;
  const Allocation& allocation = std::prev(after)->second;
  if (allocation.offset_of(address) >= allocation.buffer.size()) return std::nullopt;
  return allocation;
}

std::optional<Allocation> Allocations::mapped_at(const void* address) const {
  const auto view = virtual_memory.view_holding(address_of(address));
  const auto run = virtual_memory.run_holding(address_of(address));
  if (!view || !run) return std::nullopt;
  return Allocation{devices_[view->block->home].view_of(emu::pointer_to(run->base), run->size),
                    Allocation::Kind::mapped, view->block->home};
}

void Allocations::grant(const Allocation& allocation, int guest) {
  space().change(address_of(allocation.buffer.address()), has_record,
                 [&](emu::Allocation& it) { it.guests.push_back(devices_[guest].memory().id()); });
}

void Allocations::wait_for_users(const Allocation& allocation) const {
  if (allocation.kind == Allocation::Kind::variable) return;
  for (const Emulator& device : devices_) {
    if (reaches(device, allocation.buffer)) device.drain();
  }
}

Allocations::Record::node_type Allocations::take(const void* start) {
  const std::scoped_lock lock(mutex_);
  const auto record = record_before(start);
  Record::node_type taken = record != nullptr ? record->extract(start) : Record::node_type();
  if (taken)
    advice.forget(address_of(start),
                  address_of(start) + align_up(taken.mapped().buffer.size(), emu::page_bytes));
  return taken;
}

void Allocations::remove(const void* start) {
  if (const auto removed = take(start)) wait_for_users(removed.mapped());
}

void Allocations::forget(const void* start) { take(start); }

void Allocations::remove_all_of(int device) {
  std::vector<Allocation> removed;
  std::unique_lock lock(mutex_);
  for_each_record([&](Record& record) {
    std::erase_if(record, [&](const auto& item) {
      const Allocation& allocation = item.second;
      if (allocation.device != device || allocation.kind == Allocation::Kind::managed_variable ||
          allocation.kind == Allocation::Kind::variable)
        return false;
      removed.push_back(allocation);
      return true;
    });
  });
  lock.unlock();
  for (const Allocation& allocation : removed) wait_for_users(allocation);
}

bool Allocations::set_peer_access(int device, int peer, bool is_allowed) {
  const auto set = [&](bool allows) {
    return space().set_peer_access(devices_[device].memory().id(), devices_[peer].memory().id(),
                                   allows);
  };
  if (is_allowed) return set(true);
  // The kernels that were launched with access keep it.
  devices_[device].drain();
  return set(false);
}

Result<> Allocations::fill(int device, const wavekiln::Stream& stream, const Buffer& buffer,
                           std::span<const std::byte> pattern) const {
  const Emulator& filler = devices_[device];
  TRY(stream.fill(filler.view_of(buffer.address(), buffer.size()), pattern));
  // Whoever frees memory waits only for the devices that may reach it.
  if (!reaches(filler, buffer)) filler.drain();
  return {};
}

}  // namespace wavekiln::hip
