// LDS serves a wave in *phases*, a group of lanes at a time. In one cycle each bank gives one
// dword, to any number of the phase's lanes, so a phase takes as long as its busiest bank.
#pragma once

#include <array>
#include <cstdint>

#include "formats/target/processor.h"

namespace wavekiln::timing {

struct LdsAccess {
  std::array<std::uint32_t, 64> addresses;  // Of each active lane.
  std::uint64_t lanes;
  unsigned dwords;  // For each lane.
  bool is_store;
};

struct LdsCycles {
  unsigned taken = 0;
  unsigned least = 0;  // With no bank conflicts.
};

LdsCycles lds_cycles(const LdsAccess& access, const Processor& processor);

}  // namespace wavekiln::timing
