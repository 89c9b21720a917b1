// Lanes whose addresses lie close together are served by one load and a shuffle. For dwords at the
// distances 0, 0, 4, 4, 96, 96, 100, 100 there are two such *windows*, each of two dwords.
#pragma once

#include <llvm/ADT/ArrayRef.h>

#include <vector>

#include "emu/semantics/types.h"

namespace wavekiln::emu::jit {

struct Window {
  u32 start;                         // In bytes.
  u32 width;                         // In elements: a power of two, and no more than the lanes.
  llvm::SmallVector<int, 16> picks;  // Each lane's element, or -1 if another window has it.
};

// None of them reaches beyond the last byte of the farthest lane.
std::vector<Window> windows_over(llvm::ArrayRef<u16> distances, u32 element_bytes);

}  // namespace wavekiln::emu::jit
