// The atomics of global memory, which its vector and scalar instructions share.
#pragma once

#include <span>
#include <string_view>

#include "emu/interpreter/transfer.h"

namespace wavekiln::emu {

struct AtomicOp {
  std::string_view name;
  Atomic atomic;
  Atomic flushing{};  // Where memory's own adder flushes denormals.
};

std::span<const AtomicOp> memory_atomics();

}  // namespace wavekiln::emu
