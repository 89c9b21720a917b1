// Moves a batch's data between vectors and addresses that have been checked.
#pragma once

#include "emu/codegen/lane_loop.h"

namespace wavekiln::emu::jit {

using Dwords = llvm::SmallVector<llvm::Value*, 4>;

// A lane's bytes are at `first` + `offset` + one of these:
// - its number times `stride`, if there are no distances;
// - the batch's one distance and its own place in the `pattern`, if there is one;
// - its own distance.
struct LaneAddresses {
  llvm::Value* first = nullptr;
  u32 stride = 0;
  llvm::SmallVector<llvm::Value*, 16> distances{};
  llvm::SmallVector<u16, 16> pattern{};
  u32 dword_stride = 4;
  i32 offset = 0;
};

// What one lane loads. Each element is extended to a dword.
struct Elements {
  unsigned count;
  unsigned bytes;
  bool is_signed;
};

// Distances, from a vector of dwords.
llvm::SmallVector<llvm::Value*, 16> lane_by_lane(Frame& frame, LaneLoop& loop, llvm::Value* dwords);

// If all the lanes have one address, the values are scalars, and are loaded early.
Dwords load_lanes(LaneLoop& loop, const LaneAddresses& addresses, Elements elements);

// Each lane fills its stride, with its dwords or with the low bytes of one. All must be active.
void store_side_by_side(LaneLoop& loop, const LaneAddresses& addresses, const Dwords& dwords);

// With a stride of one dword. Inactive lanes store back what is there.
void store_as_rows(LaneLoop& loop, const LaneAddresses& addresses, const Dwords& dwords);

}  // namespace wavekiln::emu::jit
