// The emulator finishes every load at once. This follows the wait counters as a card would, to know
// which results need not have arrived yet.
#pragma once

#include <vector>

#include "observe/site.h"

namespace wavekiln::observe {

class PendingLoads {
 public:
  void start(const Processor& processor);

  // `lds_clock` is that of LdsRaces, for a load into LDS.
  void issue(const Site& site, const isa::Operation& operation, LaneMask lanes, u32 lds_clock);
  void wait(const isa::Wait& wait);
  // For the load that was just issued. It still counts.
  void take_as_arrived(const Site& load);
  // For an instruction that has some register of `awaited`.
  void check(const Wave& wave, const Site& site) const;

  // When the oldest load into LDS that is still under way was issued.
  [[nodiscard]] u32 oldest_into_lds() const;
  // The same for its own accesses to LDS.
  [[nodiscard]] u32 oldest_of_lds() const;

  RegisterSet awaited;

 private:
  struct Entry {
    const Site* site;
    LaneMask lanes;
    u32 number;
    u32 lds_clock;
    isa::Operation operation;
  };

  static constexpr unsigned ring_size = 64;

  struct Queue {
    std::array<Entry, ring_size> in_order;
    u32 issued = 0;
    u32 retired = 0;
    u32 capacity = 0;
    std::vector<Entry> out_of_order;
  };

  void retire(const Entry& entry);
  void retire_until(Queue& queue, unsigned remaining);
  // With how many the wait for it may leave outstanding.
  [[nodiscard]] std::pair<const Entry*, unsigned> load_into(unsigned number) const;
  void check(const Wave& wave, const Site& site, const Registers& used, bool is_write) const;

  isa::PerCounter<Queue> queues_;
  std::array<u32, reg::count> newest_load_;
  u32 count_ = 0;
};

}  // namespace wavekiln::observe
