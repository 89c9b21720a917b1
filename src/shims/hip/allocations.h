// HIP deals in bare addresses; this finds the buffer behind one. Each emulated device has an
// address space of its own, so it also maps a buffer into every other device that may reach it.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>
#include "wavekiln/runtime.h"

namespace wavekiln::hip {

struct Allocation {
  enum class Kind : std::uint8_t {
    device,
    pinned,
    registered,
    managed,
    managed_variable,
    variable
  };

  Buffer buffer;
  Kind kind;
  int device = 0;
  unsigned flags = 0;

  [[nodiscard]] bool is_host_memory() const {
    return kind == Kind::pinned || kind == Kind::registered;
  }
  [[nodiscard]] bool is_managed() const {
    return kind == Kind::managed || kind == Kind::managed_variable;
  }
  [[nodiscard]] std::size_t offset_of(const void* address) const {
    return static_cast<const std::byte*>(address) - static_cast<const std::byte*>(buffer.address());
  }
};

class Allocations {
 public:
  explicit Allocations(std::vector<Device> devices) : devices_(std::move(devices)) {}

  Result<> add(const Allocation& allocation);
  [[nodiscard]] std::optional<Allocation> holding(const void* address) const;
  // The same bytes as a buffer of the given device.
  [[nodiscard]] Result<Buffer> as_seen_by(int device, const Allocation& allocation) const;
  void remove(const void* start);
  // Managed variables stay, since the program holds their addresses from its start.
  void remove_all_of(int device);

  // Lets `device` reach the memory of `peer`, or stops it. False if that was so already.
  Result<bool> set_peer_access(int device, int peer, bool is_allowed);

  [[nodiscard]] std::size_t bytes_used_on(int device) const;

 private:
  struct Entry {
    Allocation allocation;
    std::map<int, Buffer> mappings;  // In other devices.
  };

  [[nodiscard]] bool may_reach(int device, const Allocation& allocation) const;
  // Mappings that end go to `dropped`.
  Result<> update_mappings(Entry& entry, std::vector<Buffer>& dropped) const;

  std::vector<Device> devices_;
  mutable std::mutex mutex_;
  std::map<const void*, Entry> by_start_;
  std::set<std::pair<int, int>> peers_;
};

}  // namespace wavekiln::hip
