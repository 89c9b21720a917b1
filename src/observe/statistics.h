// What an access would cost on a card.
#pragma once

#include "observe/footprint.h"
#include "observe/site.h"
#include "observe/timing/lds_banks.h"

namespace wavekiln::observe {

inline constexpr unsigned line_bytes = 64;

// Where each lane's bytes start. Lanes that a range check has dropped are left out.
struct LaneAddresses {
  LaneAddresses(const Wave& wave, const Footprint& footprint);

  LaneMask lanes;
  unsigned bytes;
  std::array<u64, row_lanes> of;
};

// For the lanes whose addresses are in LDS.
timing::LdsCycles lds_cycles_of(const Wave& wave, const LaneAddresses& addresses, bool is_store);

// Adds LDS cycles or lines of memory to the site's counts.
void count_access(const Wave& wave, const Site& site, const Footprint& footprint);

}  // namespace wavekiln::observe
