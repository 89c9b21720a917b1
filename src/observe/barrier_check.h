// Every work-item of a workgroup has to reach the same barriers. The hardware only counts waves, so
// a kernel that breaks the rule does not hang, but loses the order that it counted on.
#pragma once

#include "observe/site.h"

namespace wavekiln::observe {

class BarrierCheck {
 public:
  void start() { count_ = 0; }
  void arrive(const Wave& wave, const Site& site);
  void end(const Wave& wave, const Site& site);

 private:
  struct Arrival {
    const Site* site = nullptr;
    unsigned wave = 0;
  };

  static void report_absent(const Wave& absent, const Arrival& first, const Site* end);

  u32 count_ = 0;  // Of the barriers that some wave has reached.
  // The first at each of the last two. With split barriers, waves may be one apart.
  std::array<Arrival, 2> first_;
};

}  // namespace wavekiln::observe
