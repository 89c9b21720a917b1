// Finds two accesses to device memory, at least one a write, that nothing puts in order.
//
// Each workgroup has a logical clock, as Lamport defined it, and stamps its accesses with the time.
// A barrier orders the workgroup's own earlier accesses. An atomic or volatile write *signals*: it
// leaves at its address the *news* of what the workgroup has done or heard of. An atomic or
// volatile read *listens*, and takes that news in.
//
//   workgroup 0                              workgroup 1
//   data = 5         at time 0
//   release fence    time 0 is written back
//   flag = 1         leaves that news        while (!flag);   hears it
//                                            acquire fence    may rely on it
//                                            x = data         time 0 is known: no race
//
// One number stands for all workgroups here, so news of one also covers what others did at earlier
// times. That may hide a race, and never invents one.
#pragma once

#include "observe/footprint.h"
#include "observe/races/line_locks.h"
#include "observe/races/race_check.h"
#include "observe/site.h"

namespace wavekiln::observe {

class MemoryRaces {
 public:
  MemoryRaces(RaceCheck& process, RaceCheck::Running& running, const Launch& launch);

  void start(const GroupId& id);

  // Before the data moves. `stored` is null unless the rows of a plain store are known.
  void access(const Wave& wave, const Site& site, const MemoryUse& use, const Footprint& footprint,
              const Lanes* stored);
  // After it has, for a write or an access that listens.
  void end_access();

  void note_stores_ended(const Wave& wave) {
    if (std::exchange(first_open_store_[wave.number], no_time) != no_time) tick();
  }
  void write_back() { written_back_ = tick(); }
  void invalidate() { acquired_ = heard_; }
  // For what orders the workgroup's waves as a barrier does.
  void order_waves() { barrier_time_ = tick(); }
  // The global wave sync is outside memory. Its news is heard at the next access.
  void signal_to_all(const Wave& wave) {
    running_.signals.leave(0, news_from(wave));
    has_met_all_ = true;
  }

 private:
  static constexpr u32 no_time = UINT32_MAX;
  static constexpr unsigned no_slot = Line::slot_count;

  // What this thread knows of some memory.
  struct Known : Histories::Found {
    u64 user_count = 0;
    u64 reads = 0;
    bool has_others = false;  // Work that is not in order with this launch has used it.
    std::vector<History::User> transfers{};
  };

  // The part of an access that is in one line.
  struct Touch {
    u64 line;
    u64 bytes;
    Known* memory;
    unsigned slot;  // In which it is to be recorded.
  };

  // Two threads may store the same value at once, each unaware of the other. So a wave remembers
  // its latest writes, which it may read back.
  struct OwnWrite {
    u64 line, bytes, serial;
  };

  // What is missing between an earlier access and this one.
  enum class Lack : u8 { nothing, barrier, order, release, acquire, stream_order };

  class Check;

  u32 tick() { return time_ = std::min(time_ + 1, Stamp::end_of_time); }
  News news_from(const Wave& wave);
  void hear(const News& news);
  void follow_barriers(const Wave& wave);

  bool may_pass_over(const Footprint& footprint, u64 first);
  void find_touches(const Wave& wave, const Footprint& footprint, u64 first);
  void add_touches(u64 address, u64 size);
  void add_touch(u64 address, u64 bytes);
  std::span<Touch> touches() { return std::span(touches_).first(touch_count_); }
  Known& look_up(u64 address);
  Known& memory_at(u64 address);
  void refresh(Known& memory) const;
  [[nodiscard]] bool is_earlier_work(u64 serial);
  [[nodiscard]] Lack lack_since(Stamp old);
  void visit(Touch& touch, Check& check);
  void record(const Touch& touch);
  OwnWrite& own_write_in(u64 line) {
    return own_writes_[(line / Line::size + 7 * serial_) % own_writes_.size()];
  }
  [[nodiscard]] bool is_own(u64 serial) const {
    return serial - first_serial_ < work_.waves_per_group;
  }

  RaceCheck& process_;
  RaceCheck::Running& running_;
  Work& work_ = *running_.work;
  const Processor& processor_;

  std::deque<Known> known_;
  std::array<Known*, 32> recent_{};                              // By instruction.
  std::deque<std::pair<std::shared_ptr<Work>, bool>> verdicts_;  // Whether each is in order.

  // Of the workgroup.
  u64 first_serial_ = 0;
  u32 time_ = 0;
  u32 barriers_ = 0;
  u32 barrier_time_ = 0;
  u32 written_back_ = 0;
  News heard_, acquired_;
  bool has_met_all_ = false;
  std::array<u32, 32> first_open_store_{};  // By wave: the time of one that it has not waited for.
  std::array<OwnWrite, 128> own_writes_{};

  // Of the access.
  MemoryUse use_;
  u64 serial_ = 0;
  Stamp stamp_{};
  Known** latest_ = nullptr;
  LineLocks locks_;
  // A lane moves at most four dwords, each of which may lie in two lines.
  std::array<Touch, std::size_t{8} * row_lanes> touches_;
  unsigned touch_count_ = 0;
  std::array<u8, 256> touch_indices_{};  // By a hash of the line: where it may be already.
};

}  // namespace wavekiln::observe
