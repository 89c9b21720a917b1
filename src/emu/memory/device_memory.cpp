#include "emu/memory/device_memory.h"

#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {

Result<DeviceMemory::Charge> DeviceMemory::charge(std::uint64_t size) const {
  for (std::uint64_t used = *used_; fits(used, size, capacity_);) {
    if (used_->compare_exchange_weak(used, used + size))
      return Charge(used_.get(), [count = used_, size](void* /*same*/) { *count -= size; });
  }
  return Diagnostic{Status::out_of_memory, "out-of-memory",
                    cat("cannot allocate ", count_of(size, "byte"), ": the device has ", capacity_,
                        ", and ", used_->load(), " are in use"),
                    "check the size, or free other buffers first"};
}

Result<Mapping> DeviceMemory::map(std::uint64_t size, Owner owner) const {
  if (placement_ == Placement::anywhere) return Mapping::create(size);
  // Linux allows a process 65,530 mappings, but counts those that touch as one.
  constexpr std::size_t most_apart = 8192;
  const Gap gap = space_.allocation_count() < most_apart ? Gap::wide : Gap::none;
  return Mapping::create(size, pointer_to(place_apart(size, owner, gap)));
}

Result<DeviceMemory::Claim> DeviceMemory::allocate(std::uint64_t size, Owner owner,
                                                   std::uint64_t read_only_bytes) const {
  if (size > std::max(capacity_, physical_memory_bytes())) {
    return Diagnostic{Status::out_of_memory, "out-of-memory",
                      cat("cannot allocate ", count_of(size, "byte"), ": the host has fewer"),
                      "check the size"};
  }
  size = align_up(std::max<std::uint64_t>(size, 1), page_bytes);
  const std::uint64_t alignment = size >= large_page_bytes ? large_page_bytes : page_bytes;
  Mapping pages = TRY(map(size + alignment, owner));
  if (owner == Owner::device_buffer) pages.prefer_huge_pages();
  const Allocation allocation{align_up(address_of(pages.data()), alignment), size,
                              std::min(read_only_bytes, size), owner, id_};
  return std::make_unique<AddressSpace::Claim>(space_, allocation, std::move(pages));
}

Result<DeviceMemory::Claim> DeviceMemory::borrow(void* address, std::uint64_t size) const {
  const std::uint64_t base = address_of(address);
  const auto other =
      space_.find(base + size - 1, [](const Allocation& it) { return it.owner != Owner::program; });
  if (other && other->base + other->size > base) {
    return Diagnostic{Status::invalid_argument, "already-mapped",
                      cat("the memory at ", hex(base), " overlaps some that is already mapped"),
                      "map only memory of the program's own"};
  }
  if (accessible_bytes(address, size, /*for_writing=*/true) < size) {
    return Diagnostic{Status::invalid_argument, "bad-address",
                      cat("the ", count_of(size, "byte"), " at ", hex(base),
                          " are not all writable memory of this process"),
                      "check the address and the size"};
  }
  return adopt(base, size);
}

DeviceMemory::Claim DeviceMemory::adopt(std::uint64_t base, std::uint64_t size,
                                        bool is_writable) const {
  return std::make_unique<AddressSpace::Claim>(
      space_, Allocation{base, size, is_writable ? 0 : size, Owner::program, id_}, Mapping());
}

std::optional<Region> DeviceMemory::region_for_kernel(std::uint64_t address) const {
  const std::optional<Region> nearest = region_before(address);
  if (!reaches_pageable_ || (nearest && nearest->holds(address, 1))) return nearest;
  const std::optional<MappedRange> range = mapped_range_around(address);
  if (!range) return nearest;
  // Linux joins neighbouring mappings, and those of devices keep their own rules.
  const auto [first_free, end_of_free] = space_.gap_around(address);
  const std::uint64_t low = std::max(range->low, first_free);
  const std::uint64_t high = std::min(range->high, end_of_free);
  return low <= address ? Region{low, high - low, range->is_writable, true} : nearest;
}

}  // namespace wavekiln::emu
