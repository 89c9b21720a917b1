// A device address is the host address of the same bytes. What keeps the host safe is that a kernel
// may touch only the regions listed here, and that every access is checked against them.
#pragma once

#include <atomic>
#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <shared_mutex>
#include <vector>

#include "emu/memory/placement.h"
#include "support/bytes.h"
#include "support/mapping.h"

namespace wavekiln::emu {

struct Region {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  bool is_writable = false;
  bool is_shared_with_host = false;

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return fits(address - base, bytes, size);
  }
};

inline constexpr std::uint64_t page_bytes = 4096;

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

inline std::byte* pointer_to(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

class AddressSpace {
 public:
  // Keeps its regions reachable, and their pages alive.
  class Claim {
   public:
    Claim(AddressSpace& space, std::vector<Region> regions, Mapping pages);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    [[nodiscard]] std::uint64_t base() const { return regions_.front().base; }

   private:
    AddressSpace& space_;
    std::vector<Region> regions_;
    Mapping pages_;
  };

  // Running waves remember regions without a lock. So a thread that runs some holds a Pin, and the
  // addresses of pages that are freed meanwhile stay mapped until it renews or drops that.
  class Pin {
   public:
    explicit Pin(AddressSpace& space);
    Pin(const Pin&) = delete;
    Pin& operator=(const Pin&) = delete;
    ~Pin();

    [[nodiscard]] bool is_stale() const {
      return space_.frees_.load(std::memory_order_relaxed) != *frees_seen_;
    }
    // Once the waves have forgotten their regions.
    void renew();

   private:
    AddressSpace& space_;
    std::multiset<std::uint64_t>::iterator frees_seen_;
  };

  explicit AddressSpace(Placement placement) : placement_(placement) {}

  [[nodiscard]] Placement placement() const { return placement_; }
  // Pages that are not listed here: for what only some waves may reach.
  [[nodiscard]] Result<Mapping> map(std::uint64_t size, Owner owner) const;

  // Whole pages, as a card gives, followed by one that is not reachable. The first
  // `read_only_bytes` cannot be stored to by kernels.
  Result<std::unique_ptr<Claim>> allocate(std::uint64_t size, Owner owner,
                                          std::uint64_t read_only_bytes = 0);
  // Exactly the host's own bytes.
  Result<std::unique_ptr<Claim>> borrow(void* address, std::uint64_t size);

  // The region that starts at or last before the address. It need not hold it.
  [[nodiscard]] std::optional<Region> region_before(std::uint64_t address) const;

 private:
  void unmap_unpinned();

  Placement placement_;
  mutable std::shared_mutex mutex_;
  std::map<std::uint64_t, Region> regions_;
  std::atomic<std::uint64_t> frees_ = 0;
  std::multiset<std::uint64_t> pins_;  // How many frees each has seen.
  std::deque<Mapping> still_mapped_;   // The latest frees, in order.
};

}  // namespace wavekiln::emu
