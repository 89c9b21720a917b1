#pragma once

#include <functional>
#include <string>

#include "emu/ir/block.h"

namespace wavekiln::emu {

// "v[0:1], vcc = add t0, s2". Temporaries are t0 on, and first(v3) is the first lane of v3.
std::string to_string(const MicroOp& op, const Grant& registers);

// Each instruction, as `describe` gives it for its address, and under it its micro-ops.
std::string to_string(const Block& block, const std::function<std::string(u32)>& describe);

}  // namespace wavekiln::emu
