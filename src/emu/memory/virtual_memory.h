// Virtual memory, as HIP and HSA offer it. A program reserves addresses, makes blocks of memory,
// shows a block at any reserved address, and says which devices may reach it there.
#pragma once

#include <mutex>

#include "emu/memory/shared_pages.h"

namespace wavekiln::emu {

class VirtualMemory {
 public:
  // As both APIs number them.
  enum class Access : std::uint8_t { none = 0, read = 1, read_write = 3 };

  struct Block {
    SharedPages pages;
    DeviceMemory::Charge charge{};
    // For the API: the number of its device, and its handle.
    int home = 0;
    void* handle = nullptr;
  };

  // A block where it is shown.
  struct View {
    std::uint64_t base;
    std::uint64_t size;
    std::shared_ptr<Block> block;
    std::map<const DeviceMemory*, Access> access{};
  };

  // All addresses and sizes are multiples of a page.
  Result<std::uint64_t> reserve(std::uint64_t size, std::uint64_t alignment, std::uint64_t hint);
  Result<> unreserve(std::uint64_t base);
  Result<> map(std::uint64_t base, std::uint64_t size, std::shared_ptr<Block> block,
               std::uint64_t offset);
  // These two take whole views that follow each other.
  Result<> unmap(std::uint64_t base, std::uint64_t size);
  Result<> set_access(std::uint64_t base, std::uint64_t size, const DeviceMemory& device,
                      Access access);

  [[nodiscard]] std::optional<View> view_holding(std::uint64_t address) const;
  // All the views before and after that one, up to a gap.
  [[nodiscard]] std::optional<Region> run_holding(std::uint64_t address) const;

 private:
  struct Reservation {
    Region range;
    Mapping pages;
    std::map<std::uint64_t, View> views{};
    // One for each device and each run of views with the same access, so that an access may
    // straddle views.
    std::vector<DeviceMemory::Claim> claims{};

    Result<std::vector<View*>> views_covering(std::uint64_t base, std::uint64_t size);
    void renew_claims();
  };

  Result<Reservation*> reservation_for(std::uint64_t base, std::uint64_t size) const;

  mutable std::mutex mutex_;
  std::map<std::uint64_t, std::unique_ptr<Reservation>> reservations_;
};

}  // namespace wavekiln::emu
