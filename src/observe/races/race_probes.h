#pragma once

#include "observe/races/race_check.h"
#include "observe/site.h"

namespace wavekiln::observe {

// Adds to one instruction's micro-ops those that tell MemoryRaces of accesses, waits and fences.
void add_race_probes(std::vector<MicroOp>& ops, const Site& site, Block& block, const CodeMap& code,
                     AccessSites& sites);

}  // namespace wavekiln::observe
