// The recent accesses to one allocation. Each *line* of 64 bytes remembers four of those that
// kernels made, so the history takes as much memory as the kernels touch.
//
// Threads that run waves take turns at a line, by LineLocks. Copies read one without a lock, and
// whatever they find there did happen.
#pragma once

#include "observe/allocations.h"
#include "observe/races/memory_model.h"
#include "observe/races/stream_order.h"

namespace wavekiln::observe {

// One wave's access, but for its address.
struct Stamp {
  static constexpr u32 end_of_time = (1 << 17) - 1;
  static constexpr u16 unknown_site = (1 << 11) - 1;
  // Of a write: other waves have stored the same value.
  static constexpr u64 shared_bit = 1 << 14;

  static Stamp of(u64 serial, u32 time, const MemoryUse& use) {
    return {serial << 32 | time << 15 | u32{use.site} << 3 | static_cast<u32>(use.way)};
  }

  // Only the low half is kept, which is enough near a serial that is known.
  [[nodiscard]] u64 serial(u64 near) const { return near + static_cast<i32>((bits >> 32) - near); }
  [[nodiscard]] u32 time() const { return bit_field(bits, 15, 17); }
  [[nodiscard]] u16 site() const { return bit_field(bits, 3, 11); }
  [[nodiscard]] Way way() const { return static_cast<Way>(bits % 8); }

  u64 bits;
};

class Line {
 public:
  static constexpr u64 size = 64;
  static constexpr unsigned slot_count = 4;

  struct Slot {
    Stamp stamp;
    u64 bytes;  // None if the slot is free.
  };

  [[nodiscard]] Slot get(unsigned index) const {
    const Pair pair = slots_[index];
    return {{pair[0]}, pair[1]};
  }
  void set(unsigned index, Slot slot) { slots_[index] = Pair{slot.stamp.bits, slot.bytes}; }

 private:
  // The host moves an aligned vector in one piece.
  using Pair = u64 __attribute__((vector_size(16)));

  volatile Pair slots_[slot_count];
};

// The bytes of the line at `line` that lie in the range, a bit each.
inline u64 bytes_of_line(u64 line, u64 first, u64 end) {
  const u64 from = std::max(first, line);
  const u64 to = std::min(end, line + Line::size);
  return from < to ? first_lanes(to - from) << (from - line) : 0;
}

class History {
 public:
  // A launch is listed once, with no bytes: the lines have those.
  struct User {
    std::shared_ptr<Work> work;
    u64 first = 0;
    u64 end = 0;
    bool writes = false;
  };

  History(u64 first, u64 bytes, Mapping lines)
      : base(first), size(bytes), lines_(std::move(lines)) {}

  [[nodiscard]] Line& line_at(u64 address) const {
    return reinterpret_cast<Line*>(
        lines_.data())[place_of(address / Line::size - base / Line::size)];
  }
  // The gaps keep lines that are a power of two apart from sharing a set of the host's cache.
  static u64 place_of(u64 line) { return line + line / 64; }

  // Users from before `oldest_serial` are dropped.
  void add(const User& user, u64 oldest_serial);
  void note_writer(const Work& work) {
    for (u64 old = latest_writer;
         old < work.first_serial && !latest_writer.compare_exchange_weak(old, work.first_serial);)
      continue;
  }
  // The users that nothing orders with that one.
  [[nodiscard]] std::vector<User> users_beside(const Work& work) const;

  const u64 base;
  const u64 size;
  std::atomic<u64> user_count = 0;
  std::atomic<u64> latest_writer = 0;  // Its first serial.
  std::atomic<bool> is_shared_with_host = false;

 private:
  Mapping lines_;
  mutable std::mutex mutex_;
  std::deque<User> users_;
  u64 era_ = 0;
};

class Histories {
 public:
  struct Found {
    Region region;  // Around the address. The answer is the same for all of it.
    std::shared_ptr<History> history{};
  };

  // Only buffers and modules' variables have one. The rest is the runtime's own.
  Result<Found> at(u64 address);

 private:
  std::mutex mutex_;
  std::map<std::pair<u64, u64>, std::shared_ptr<History>> of_modules_;  // By base and size.
};

}  // namespace wavekiln::observe
