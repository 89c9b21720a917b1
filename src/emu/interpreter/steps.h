// The interpreter's back end, from micro-ops to steps.
#pragma once

#include <vector>

#include "emu/interpreter/handler.h"
#include "emu/ir/block.h"

namespace wavekiln::emu {

// Its steps point to each other, so it may be moved but not copied.
struct Steps {
  std::vector<Step> steps;
  Keepsakes data;
};

Steps make_steps(Block block, HostSimd simd);

}  // namespace wavekiln::emu
