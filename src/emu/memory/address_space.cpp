#include "emu/memory/address_space.h"

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {

AddressSpace::Claim::Claim(AddressSpace& space, std::vector<Region> regions, Mapping pages)
    : space_(space), regions_(std::move(regions)), pages_(std::move(pages)) {
  const std::scoped_lock lock(space_.mutex_);
  for (const Region& region : regions_) space_.regions_.emplace(region.base, region);
}

AddressSpace::Claim::~Claim() {
  const std::scoped_lock lock(space_.mutex_);
  for (const Region& region : regions_) space_.regions_.erase(region.base);
  if (space_.pins_.empty()) return;
  space_.still_mapped_.emplace_back(std::move(pages_)).discard();
  ++space_.frees_;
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

Result<Mapping> AddressSpace::map(std::uint64_t size, Owner owner) const {
  if (placement_ == Placement::anywhere) return Mapping::create(size);
  // Linux allows a process 65,530 mappings, but counts those that touch as one.
  constexpr std::size_t most_apart = 8192;
  std::shared_lock lock(mutex_);
  const Gap gap = regions_.size() < most_apart ? Gap::wide : Gap::none;
  lock.unlock();
  return Mapping::create(size, pointer_to(place_apart(size, owner, gap)));
}

Result<std::unique_ptr<AddressSpace::Claim>> AddressSpace::allocate(std::uint64_t size, Owner owner,
                                                                    std::uint64_t read_only_bytes) {
  size = align_up(std::max<std::uint64_t>(size, 1), page_bytes);
  read_only_bytes = std::min(read_only_bytes, size);
  Mapping pages = TRY(map(size + page_bytes, owner));
  if (owner == Owner::device_buffer) pages.prefer_huge_pages();
  const std::uint64_t base = address_of(pages.data());

  std::vector<Region> regions;
  if (read_only_bytes > 0) regions.push_back({base, read_only_bytes});
  if (read_only_bytes < size) {
    regions.push_back(
        {base + read_only_bytes, size - read_only_bytes, true, owner == Owner::host_buffer});
  }
  return std::make_unique<Claim>(*this, std::move(regions), std::move(pages));
}

Result<std::unique_ptr<AddressSpace::Claim>> AddressSpace::borrow(void* address,
                                                                  std::uint64_t size) {
  const Region region{address_of(address), size, true, true};
  const auto other = region_before(region.base + size - 1);
  if (other && other->base + other->size > region.base) {
    return Diagnostic{
        Status::invalid_argument, "already-mapped",
        cat("the memory at ", hex(region.base), " overlaps some that is already mapped"),
        "map each range once"};
  }
  if (accessible_bytes(address, size, /*for_writing=*/true) < size) {
    return Diagnostic{Status::invalid_argument, "bad-address",
                      cat("the ", count_of(size, "byte"), " at ", hex(region.base),
                          " are not all writable memory of this process"),
                      "check the address and the size"};
  }
  return std::make_unique<Claim>(*this, std::vector{region}, Mapping());
}

std::optional<Region> AddressSpace::region_before(std::uint64_t address) const {
  const std::shared_lock lock(mutex_);
  const auto after = regions_.upper_bound(address);
  if (after == regions_.begin()) return std::nullopt;
  return std::prev(after)->second;
}

}  // namespace wavekiln::emu
