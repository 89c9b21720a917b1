// The rules that lowerings and passes have to keep, since the interpreter does not check them.
#pragma once

#include <optional>
#include <string>

#include "emu/ir/block.h"

namespace wavekiln::emu {

struct Violation {
  u32 address;
  std::string rule;  // As in "t0 is read before it is written".
};

// The first that the block has.
std::optional<Violation> verify(const Block& block);

}  // namespace wavekiln::emu
