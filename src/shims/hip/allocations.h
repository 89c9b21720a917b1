#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>

#include "wavekiln/runtime.h"

namespace wavekiln::hip {

struct Allocation {
  enum class Kind : std::uint8_t { device, pinned, managed, registered, variable };

  Buffer buffer;
  Kind kind;
  unsigned flags = 0;

  [[nodiscard]] bool is_host_memory() const {
    return kind == Kind::pinned || kind == Kind::registered;
  }
  [[nodiscard]] std::size_t offset_of(const void* address) const {
    return static_cast<const std::byte*>(address) - static_cast<const std::byte*>(buffer.address());
  }
};

// HIP deals in bare addresses; this finds the buffer behind one.
class Allocations {
 public:
  void add(const Allocation& allocation);
  [[nodiscard]] std::optional<Allocation> holding(const void* address) const;
  void remove(const void* start);
  void clear();

  [[nodiscard]] std::size_t total_bytes() const;

 private:
  mutable std::mutex mutex_;
  std::map<const void*, Allocation> by_start_;
};

}  // namespace wavekiln::hip
