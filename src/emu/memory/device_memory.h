#pragma once

#include "emu/memory/address_space.h"

namespace wavekiln::emu {

// One device's view of the address space.
class DeviceMemory {
 public:
  using Claim = std::unique_ptr<AddressSpace::Claim>;

  explicit DeviceMemory(Placement placement) : placement_(placement) {}

  [[nodiscard]] AddressSpace& space() const { return space_; }
  [[nodiscard]] DeviceId id() const { return id_; }
  [[nodiscard]] Placement placement() const { return placement_; }

  // Pages that are no allocation: for what only some waves may reach.
  [[nodiscard]] Result<Mapping> map(std::uint64_t size, Owner owner) const;

  // Whole pages, as a card gives, followed by one that is not reachable. The first
  // `read_only_bytes` cannot be stored to by kernels.
  Result<Claim> allocate(std::uint64_t size, Owner owner, std::uint64_t read_only_bytes = 0) const;

  // Exactly the program's own bytes.
  Result<Claim> borrow(void* address, std::uint64_t size) const;

  // Of those that this device may reach. It need not hold the address.
  [[nodiscard]] std::optional<Region> region_before(std::uint64_t address) const {
    return space_.region_before(address, id_);
  }

 private:
  AddressSpace& space_ = AddressSpace::of_process();
  DeviceId id_ = space_.add_device();
  Placement placement_;
};

}  // namespace wavekiln::emu
