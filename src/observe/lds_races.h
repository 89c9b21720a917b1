// Finds accesses to LDS by two waves, at least one a write, that nothing puts in order.
//
// A clock ticks with each access, and every cell of LDS has the stamp of its last write and of a
// read. A barrier orders the stamps that each wave had waited for when it signalled; an atomic that
// returns a value orders those that came before other waves' atomics. So a race is found in
// whichever order the waves happen to run.
#pragma once

#include <memory>
#include <vector>

#include "observe/footprint.h"
#include "observe/named_barrier_order.h"

namespace wavekiln::observe {

class LdsRaces {
 public:
  explicit LdsRaces(u64 bytes) : bytes_(bytes), writes_(bytes / 4), reads_(bytes / 4) {}

  void start();
  [[nodiscard]] u32 clock() const { return clock_; }

  // The wave signals a barrier, or ends.
  void release(const Wave& wave, bool has_ended);
  // The wave is about to run an instruction on a named barrier.
  void use_named_barrier(const Wave& wave, const Site& site);
  // The wave signals a cluster's barrier, or one in LDS. It is not known who waits there, so all
  // that the wave has done counts as known to all.
  void publish(const Wave& wave);
  // `stored` is null unless the rows of a plain store are known.
  void access(const Wave& wave, const Site& site, const Footprint& footprint, const Extent* extent,
              bool is_write, const Lanes* stored);

 private:
  static constexpr unsigned remembered_sites = 4096;

  // For each wave, the time before which its accesses are known to the waves past some barrier.
  struct Horizon {
    u32 barriers = 0;
    u32 start = 0;           // Of the accesses after that barrier.
    u32 floor = 0;           // Everything before it is known.
    WaveClocks signalled{};  // Those from `accesses` up to this were still outstanding.
    WaveClocks accesses{};
    WaveClocks loads_into_lds{};
  };

  class Check;

  const Horizon& horizon_of(const Wave& wave);
  void refine(u64 address_bits);
  void synchronise(const Wave& wave, const Site& site);
  void tick(const Wave& wave, const Site& site);

  u64 bytes_;
  unsigned shift_ = 2;  // A cell is as large as the smallest access so far allows.
  std::vector<u32> writes_;
  std::vector<u32> reads_;
  std::vector<u32> sharers_;  // A bit for each wave that stored the same value. Empty until two do.
  u32 clock_ = 1;
  u32 first_after_signal_ = UINT32_MAX;
  Horizon previous_, current_, next_;
  bool has_own_order_ = false;  // Something besides the workgroup's barrier orders its waves.
  WaveClocks released_{};
  WaveClocks published_{};
  std::array<WaveClocks, most_waves> acquired_{};
  std::unique_ptr<NamedBarrierOrder> named_;  // Null until one is used.
  std::array<const Site*, remembered_sites> sites_;
};

}  // namespace wavekiln::observe
