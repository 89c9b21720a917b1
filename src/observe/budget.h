// Stops a wave that has run too many instructions, and shows where it spent the last of them.
#pragma once

#include <map>

#include "observe/site.h"

namespace wavekiln::observe {

class Spending {
 public:
  void start(u64 budget) {
    left_ = budget;
    last_.clear();
  }

  // Throws a Fault when nothing is left.
  void spend(const Wave& wave, const Site& site) {
    if (left_ > watched) {
      --left_;
    } else {
      spend_watched(wave, site);
    }
  }

 private:
  static constexpr u64 watched = 4096;

  void spend_watched(const Wave& wave, const Site& site);

  u64 left_ = 0;
  std::map<u32, u64> last_;  // How often each address ran.
};

}  // namespace wavekiln::observe
