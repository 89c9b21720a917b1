#include "emu/memory/virtual_memory.h"

#include <sys/mman.h>

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

Diagnostic bad_range(std::uint64_t base, std::uint64_t size, std::string_view problem) {
  return {Status::invalid_argument, "bad-mapping",
          cat("the ", count_of(size, "byte"), " at ", hex(base), ' ', problem),
          "reserve addresses, map whole pages there once, and unmap them as they were mapped"};
}

bool is_whole_pages(std::uint64_t base, std::uint64_t size) {
  return size != 0 && (base | size) % page_bytes == 0;
}

}  // namespace

Result<std::vector<VirtualMemory::View*>> VirtualMemory::Reservation::views_covering(
    std::uint64_t base, std::uint64_t size) {
  std::vector<View*> covering;
  std::uint64_t next = base;
  for (auto it = views.find(base); it != views.end() && it->first == next && next < base + size;
       ++it) {
    next += covering.emplace_back(&it->second)->size;
  }
  if (next != base + size) return bad_range(base, size, "are not whole mappings");
  return covering;
}

void VirtualMemory::Reservation::renew_claims() {
  struct Run {
    std::uint64_t base, size;
    Access access;
  };
  std::map<const DeviceMemory*, std::vector<Run>> runs;
  for (const auto& [base, view] : views) {
    for (const auto& [device, access] : view.access) {
      std::vector<Run>& its = runs[device];
      if (its.empty() || its.back().base + its.back().size != base || its.back().access != access)
        its.push_back({base, 0, access});
      its.back().size += view.size;
    }
  }
  // The old ones go last, since kernels may be running.
  std::vector<DeviceMemory::Claim> fresh;
  for (const auto& [device, its] : runs) {
    for (const auto& [base, size, access] : its) {
      if (access != Access::none)
        fresh.push_back(device->adopt(base, size, access == Access::read_write));
    }
  }
  claims = std::move(fresh);
}

Result<VirtualMemory::Reservation*> VirtualMemory::reservation_for(std::uint64_t base,
                                                                   std::uint64_t size) const {
  const auto after = reservations_.upper_bound(base);
  if (size != 0 && after != reservations_.begin() &&
      std::prev(after)->second->range.holds(base, size))
    return std::prev(after)->second.get();
  return bad_range(base, size, "are not within one reservation");
}

Result<std::uint64_t> VirtualMemory::reserve(std::uint64_t size, std::uint64_t alignment,
                                             std::uint64_t hint) {
  if (!is_whole_pages(0, size)) return bad_range(hint, size, "are not whole pages");
  alignment = std::max(alignment, page_bytes);
  Mapping pages = TRY(Mapping::create(size, pointer_to(hint)));
  if (address_of(pages.data()) % alignment != 0) pages = TRY(Mapping::create(size + alignment));
  const std::uint64_t base = align_up(address_of(pages.data()), alignment);
  const std::scoped_lock lock(mutex_);
  reservations_[base] = std::make_unique<Reservation>(Region{base, size}, std::move(pages));
  return base;
}

Result<> VirtualMemory::unreserve(std::uint64_t base) {
  const std::scoped_lock lock(mutex_);
  const auto found = reservations_.find(base);
  if (found == reservations_.end()) return bad_range(base, 0, "do not start a reservation");
  reservations_.erase(found);
  return {};
}

Result<> VirtualMemory::map(std::uint64_t base, std::uint64_t size, std::shared_ptr<Block> block,
                            std::uint64_t offset) {
  const std::scoped_lock lock(mutex_);
  auto& views = TRY(reservation_for(base, size))->views;
  if (!is_whole_pages(base | offset, size) || !fits(offset, size, block->pages.size()))
    return bad_range(base, size, "are not whole pages of that memory");
  if (const auto after = views.lower_bound(base + size);
      after != views.begin() && std::prev(after)->first + std::prev(after)->second.size > base)
    return bad_range(base, size, "are mapped already");
  TRY(block->pages.show_at(base, offset, size));
  views.emplace(base, View{base, size, std::move(block)});
  return {};
}

Result<> VirtualMemory::unmap(std::uint64_t base, std::uint64_t size) {
  const std::scoped_lock lock(mutex_);
  Reservation& reservation = *TRY(reservation_for(base, size));
  for (const View* view : TRY(reservation.views_covering(base, size)))
    reservation.views.erase(std::uint64_t{view->base});
  reservation.renew_claims();
  // They stay usable, since a running wave may remember them.
  const int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED;
  if (mmap(pointer_to(base), size, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED) return {};
  return bad_range(base, size, "cannot be unmapped, since the process has too many mappings");
}

Result<> VirtualMemory::set_access(std::uint64_t base, std::uint64_t size,
                                   const DeviceMemory& device, Access access) {
  const std::scoped_lock lock(mutex_);
  Reservation& reservation = *TRY(reservation_for(base, size));
  for (View* view : TRY(reservation.views_covering(base, size))) view->access[&device] = access;
  reservation.renew_claims();
  return {};
}

std::optional<VirtualMemory::View> VirtualMemory::view_holding(std::uint64_t address) const {
  const std::scoped_lock lock(mutex_);
  if (reservations_.empty()) return std::nullopt;
  const Result<Reservation*> reservation = reservation_for(address, 1);
  if (!reservation) return std::nullopt;
  const auto after = reservation.value()->views.upper_bound(address);
  if (after == reservation.value()->views.begin()) return std::nullopt;
  const View& view = std::prev(after)->second;
  return address - view.base < view.size ? std::optional(view) : std::nullopt;
}

std::optional<Region> VirtualMemory::run_holding(std::uint64_t address) const {
  const std::optional<View> view = view_holding(address);
  if (!view) return std::nullopt;
  std::uint64_t low = view->base;
  std::uint64_t high = low + view->size;
  while (const auto before = view_holding(low - 1)) low = before->base;
  while (const auto after = view_holding(high)) high += after->size;
  return Region{low, high - low};
}

}  // namespace wavekiln::emu
