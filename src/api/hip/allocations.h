// HIP deals in bare addresses, and this finds the buffer behind one. It has no table of its own: it
// hangs HIP's record on the allocation in the emulator's address space.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <vector>
#include "emu/memory/page_advice.h"
#include "emu/memory/virtual_memory.h"
#include "runtime/backends/emu/emu_backend.h"

namespace wavekiln::hip {

class MemoryPool;
struct GraphMemory;

struct Allocation {
  enum class Kind : std::uint8_t {
    device,
    pinned,
    registered,
    managed,
    managed_variable,
    variable,
    attached,  // Another process's.
    mapped,    // Virtual memory.
  };

  Buffer buffer;
  Kind kind;
  int device = 0;
  unsigned flags = 0;
  std::uint32_t serial = 0;
  bool waits_for_transfers = false;  // Copies to it have ended when their calls return.
  std::shared_ptr<MemoryPool> pool{};
  std::weak_ptr<GraphMemory> graph_memory{};
  std::shared_ptr<emu::SharedPages> shared{};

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

  // It takes the place of one that starts at the same address.
  void add(Allocation allocation);
  [[nodiscard]] std::optional<Allocation> holding(const void* address) const;
  void remove(const void* start);
  // The same, without waiting for the devices that may be using it.
  void forget(const void* start);
  // Variables stay, as their modules do.
  void remove_all_of(int device);

  // Lets `device` reach the memory of `peer`, or stops it. False if that was so already.
  bool set_peer_access(int device, int peer, bool is_allowed);

  // Fills from a stream of the given device, which need not be the buffer's own.
  Result<> fill(int device, const wavekiln::Stream& stream, const Buffer& buffer,
                std::span<const std::byte> pattern) const;

  // Lets another device reach one allocation.
  void grant(const Allocation& allocation, int guest);

  emu::VirtualMemory virtual_memory;
  emu::PageAdvice advice;

 private:
  // One for a buffer, or one for each variable of a module that the program has asked about.
  using Record = std::map<const void*, Allocation>;

  [[nodiscard]] emu::AddressSpace& space() const { return devices_.front().memory().space(); }
  [[nodiscard]] std::shared_ptr<Record> record_before(const void* address) const;
  void for_each_record(const std::function<void(Record&)>& visit) const;
  void wait_for_users(const Allocation& allocation) const;

  Record::node_type take(const void* start);
  [[nodiscard]] std::optional<Allocation> mapped_at(const void* address) const;

  std::vector<Emulator> devices_;
  std::atomic<std::uint32_t> added_ = 0;
  mutable std::mutex mutex_;  // For what is inside the records.
};

}  // namespace wavekiln::hip
