// The atomics of global memory, which its vector and scalar instructions share.
#pragma once

#include <span>
#include <string_view>

#include "emu/memory/transfer.h"

namespace wavekiln::emu {

struct AtomicOp {
  std::string_view name;
  Atomic atomic;
};

std::span<const AtomicOp> memory_atomics();

}  // namespace wavekiln::emu
