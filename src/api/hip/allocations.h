// HIP deals in bare addresses, and this finds the buffer behind one. It has no table of its own: it
// hangs HIP's record on the allocation in the emulator's address space.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>
#include "runtime/backends/emu/emu_backend.h"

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
  explicit Allocations(std::vector<Emulator> devices) : devices_(std::move(devices)) {}

  void add(const Allocation& allocation);
  [[nodiscard]] std::optional<Allocation> holding(const void* address) const;

  void remove(const void* start);
  // Managed variables stay, since the program holds their addresses from its start.
  void remove_all_of(int device);

  // Lets `device` reach the memory of `peer`, or stops it. False if that was so already.
  bool set_peer_access(int device, int peer, bool is_allowed);

  // Fills from a stream of the given device, which need not be the buffer's own.
  Result<> fill(int device, const wavekiln::Stream& stream, const Buffer& buffer,
                std::span<const std::byte> pattern) const;

  [[nodiscard]] std::size_t bytes_used_on(int device) const;

 private:
  // One for a buffer, or one for each variable of a module that the program has asked about.
  using Record = std::map<const void*, Allocation>;

  [[nodiscard]] emu::AddressSpace& space() const { return devices_.front().memory().space(); }
  [[nodiscard]] std::shared_ptr<Record> record_before(const void* address) const;
  void for_each_record(const std::function<void(Record&)>& visit) const;
  void wait_for_users(const Allocation& allocation) const;

  std::vector<Emulator> devices_;
  mutable std::mutex mutex_;  // For what is inside the records.
};

}  // namespace wavekiln::hip
