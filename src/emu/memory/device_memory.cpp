#include "emu/memory/device_memory.h"

#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {

Result<Mapping> DeviceMemory::map(std::uint64_t size, Owner owner) const {
  if (placement_ == Placement::anywhere) return Mapping::create(size);
  // Linux allows a process 65,530 mappings, but counts those that touch as one.
  constexpr std::size_t most_apart = 8192;
  const Gap gap = space_.allocation_count() < most_apart ? Gap::wide : Gap::none;
  return Mapping::create(size, pointer_to(place_apart(size, owner, gap)));
}

Result<DeviceMemory::Claim> DeviceMemory::allocate(std::uint64_t size, Owner owner,
                                                   std::uint64_t read_only_bytes) const {
  size = align_up(std::max<std::uint64_t>(size, 1), page_bytes);
  Mapping pages = TRY(map(size + page_bytes, owner));
  if (owner == Owner::device_buffer) pages.prefer_huge_pages();
  const Allocation allocation{address_of(pages.data()), size, std::min(read_only_bytes, size),
                              owner, id_};
  return std::make_unique<AddressSpace::Claim>(space_, allocation, std::move(pages));
}

Result<DeviceMemory::Claim> DeviceMemory::borrow(void* address, std::uint64_t size) const {
  const std::uint64_t base = address_of(address);
  const auto other = region_before(base + size - 1);
  if (other && other->base + other->size > base) {
    return Diagnostic{Status::invalid_argument, "already-mapped",
                      cat("the memory at ", hex(base), " overlaps some that is already mapped"),
                      "map each range once"};
  }
  if (accessible_bytes(address, size, /*for_writing=*/true) < size) {
    return Diagnostic{Status::invalid_argument, "bad-address",
                      cat("the ", count_of(size, "byte"), " at ", hex(base),
                          " are not all writable memory of this process"),
                      "check the address and the size"};
  }
  return std::make_unique<AddressSpace::Claim>(
      space_, Allocation{base, size, 0, Owner::program, id_}, Mapping());
}

}  // namespace wavekiln::emu
