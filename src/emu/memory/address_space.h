// A process has one address space for all its emulated devices, in which a device address is the
// host address of the same bytes. What keeps the host safe is that a kernel may touch only the
// allocations listed here, and that every access is checked against them.
#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <shared_mutex>
#include <vector>

#include "emu/memory/placement.h"
#include "support/bytes.h"
#include "support/mapping.h"

namespace wavekiln::emu {

// Bytes that a kernel may touch, all with the same rights.
struct Region {
  std::uint64_t base = 0;
  std::uint64_t size = 0;
  bool is_writable = false;
  bool is_shared_with_host = false;  // Or with another device.

  [[nodiscard]] bool holds(std::uint64_t address, std::uint64_t bytes) const {
    return fits(address - base, bytes, size);
  }
};

inline constexpr std::uint64_t page_bytes = 4096;
// An allocation this large is aligned to it, which the device libraries' malloc relies on.
inline constexpr std::uint64_t large_page_bytes = 2 << 20;

inline std::uint64_t address_of(const void* pointer) {
  return reinterpret_cast<std::uint64_t>(pointer);
}

inline std::byte* pointer_to(std::uint64_t address) {
  return reinterpret_cast<std::byte*>(address);  // NOLINT(performance-no-int-to-ptr)
}

enum class DeviceId : std::uint32_t {};

struct Allocation {
  std::uint64_t base = 0;
  std::uint64_t size = 0;             // Whole pages, unless the program has lent it.
  std::uint64_t read_only_bytes = 0;  // From the start.
  Owner owner{};
  DeviceId device{};
  bool is_for_all_devices = false;
  std::vector<DeviceId> guests{};  // Other devices that may reach it.
  bool may_vanish = false;         // The program unmaps it without a word.

  // What the layers above know of it, each in a type of its own.
  std::shared_ptr<void> api_record{};
  std::shared_ptr<void> observer_record{};
};

class AddressSpace {
  // Allocations overlap only where the program has lent some bytes. They are in the order of their
  // addresses, and then in that of their making.
  using Table = std::map<std::pair<std::uint64_t, std::uint64_t>, Allocation>;

 public:
  using Filter = std::function<bool(const Allocation&)>;

  // Keeps an allocation in the table, and its pages alive.
  class Claim {
   public:
    Claim(AddressSpace& space, const Allocation& allocation, Mapping pages);
    Claim(const Claim&) = delete;
    Claim& operator=(const Claim&) = delete;
    ~Claim();

    [[nodiscard]] std::uint64_t base() const { return entry_->second.base; }
    void change(const std::function<void(Allocation&)>& edit);

   private:
    AddressSpace& space_;
    Table::iterator entry_;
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

  // A forked child starts with an empty one. None is ever destroyed.
  static AddressSpace& of_process();

  DeviceId add_device() { return DeviceId{device_count_++}; }

  // Lets a device reach the buffers of a peer, or stops it. False if that was so already.
  bool set_peer_access(DeviceId device, DeviceId peer, bool is_allowed);

  // The wanted allocation that starts at or last before the address. It need not hold the address,
  // but of those that do not, only the nearest are tried.
  [[nodiscard]] std::optional<Allocation> find(std::uint64_t address,
                                               const Filter& is_wanted) const;
  [[nodiscard]] std::optional<Region> region_before(std::uint64_t address, DeviceId device) const;

  // Changes the one that find() would give, if there is one.
  void change(std::uint64_t address, const Filter& is_wanted,
              const std::function<void(Allocation&)>& edit);

  // The addresses between the devices' own allocations, from a page after the last that starts at
  // or before this one.
  [[nodiscard]] std::pair<std::uint64_t, std::uint64_t> gap_around(std::uint64_t address) const;

  // None is freed meanwhile, so their memory may be read.
  void for_each(const std::function<void(const Allocation&)>& visit) const;

  [[nodiscard]] std::size_t allocation_count() const;

 private:
  void unmap_unpinned();

  const unsigned fork_depth_;
  std::atomic<std::uint32_t> device_count_ = 0;

  mutable std::shared_mutex mutex_;
  // The first has the devices' own allocations. Lent ones are sorted into the others by size, so a
  // search knows how far back one may start that holds an address.
  std::map<unsigned, Table> tables_{{0, Table()}};
  std::uint64_t made_ = 0;
  std::set<std::pair<DeviceId, DeviceId>> peers_;

  std::atomic<std::uint64_t> frees_ = 0;
  std::multiset<std::uint64_t> pins_;  // How many frees each has seen.
  std::deque<Mapping> still_mapped_;   // The latest frees, in order.

  explicit AddressSpace(unsigned depth) : fork_depth_(depth) {}
};

}  // namespace wavekiln::emu
