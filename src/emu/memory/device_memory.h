#pragma once

#include "emu/memory/address_space.h"

namespace wavekiln::emu {

// One device's view of the address space.
class DeviceMemory {
 public:
  using Claim = std::unique_ptr<AddressSpace::Claim>;

  // Counts against the device's capacity for as long as it lasts.
  using Charge = std::shared_ptr<void>;

  DeviceMemory(Placement placement, std::uint64_t capacity)
      : placement_(placement), capacity_(capacity) {}

  [[nodiscard]] Result<Charge> charge(std::uint64_t size) const;
  [[nodiscard]] std::uint64_t free_bytes() const { return capacity_ - *used_; }

  // As under xnack+, kernels may then use any memory of the process that is not a device's.
  void reach_pageable_memory() { reaches_pageable_ = true; }
  [[nodiscard]] bool reaches_pageable_memory() const { return reaches_pageable_; }

  [[nodiscard]] AddressSpace& space() const { return space_; }
  [[nodiscard]] DeviceId id() const { return id_; }
  [[nodiscard]] Placement placement() const { return placement_; }

  // Pages that are no allocation: for what only some waves may reach.
  [[nodiscard]] Result<Mapping> map(std::uint64_t size, Owner owner) const;

  // Whole pages, as a card gives, followed by one that is not reachable. The first
  // `read_only_bytes` cannot be stored to by kernels.
  Result<Claim> allocate(std::uint64_t size, Owner owner, std::uint64_t read_only_bytes = 0) const;

  // Exactly the program's own bytes, which it may have lent already.
  Result<Claim> borrow(void* address, std::uint64_t size) const;
  // The same for bytes that are known to be there.
  [[nodiscard]] Claim adopt(std::uint64_t base, std::uint64_t size, bool is_writable = true) const;

  // Of those that this device may reach. It need not hold the address.
  [[nodiscard]] std::optional<Region> region_before(std::uint64_t address) const {
    return space_.region_before(address, id_);
  }
  // The same, or else pageable memory.
  [[nodiscard]] std::optional<Region> region_for_kernel(std::uint64_t address) const;

 private:
  AddressSpace& space_ = AddressSpace::of_process();
  DeviceId id_ = space_.add_device();
  Placement placement_;
  std::uint64_t capacity_;
  std::shared_ptr<std::atomic<std::uint64_t>> used_ =
      std::make_shared<std::atomic<std::uint64_t>>();
  std::atomic<bool> reaches_pageable_ = false;
};

}  // namespace wavekiln::emu
