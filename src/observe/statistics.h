// What an access would cost on a card, by a model that is the same for all of them.
#pragma once

#include "observe/footprint.h"
#include "observe/site.h"

namespace wavekiln::observe {

inline constexpr unsigned line_bytes = 64;

// Adds LDS cycles or lines of memory to the site's counts.
void count_access(const Wave& wave, const Site& site, const Footprint& footprint);

}  // namespace wavekiln::observe
