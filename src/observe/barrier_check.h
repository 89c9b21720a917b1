// The hardware only counts the waves that come to a barrier. Waves may meet at different barrier
// instructions, and waves and lanes that have finished are not waited for; shipped kernels count
// on both. What goes wrong is work that *skips* a barrier and goes on: it has lost its order.
#pragma once

#include "observe/site.h"

namespace wavekiln::observe {

class BarrierCheck {
 public:
  void start();
  void arrive(const Wave& wave, const Site& site);
  void end(const Wave& wave);
  // For an access to LDS or device memory.
  void access(const Wave& wave, const Site& site) {
    Progress& own = waves_[wave.number];
    own.last_access = &site;
    if (has_ended_wave_ || (own.absent_lanes & wave.exec()) != 0) [[unlikely]]
      look_for_skips(wave, site);
  }

 private:
  struct Progress {
    const Site* last_access = nullptr;  // Since its last barrier.
    const Site* access_before_barrier = nullptr;
    const Site* barrier = nullptr;          // The last.
    const Site* partial_barrier = nullptr;  // The last that `absent_lanes` missed.
    LaneMask absent_lanes = 0;
    bool has_ended = false;
  };

  void look_for_skips(const Wave& wave, const Site& site);

  std::array<Progress, 32> waves_;
  bool has_ended_wave_ = false;
};

}  // namespace wavekiln::observe
