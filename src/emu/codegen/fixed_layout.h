// Addresses whose distances from the lowest are known for every lane of the wave. One early check
// then covers all the bytes that they reach.
#pragma once

#include "emu/codegen/lane_memory.h"

namespace wavekiln::emu::jit {

class FixedLayout {
 public:
  FixedLayout(Frame& frame, LaneLoop& loop, u32 stride);
  // Every batch is taken to have the pattern of the first.
  FixedLayout(Frame& frame, LaneLoop& loop, const Pattern& pattern);

  [[nodiscard]] u32 farthest() const { return *llvm::max_element(distances_); }
  llvm::Value* distance_of(Builder& builder, llvm::Value* lane) const;
  [[nodiscard]] llvm::Value* distances_in_batch() const { return loop_.batch_of(distances_); }
  // With the lowest at `first`.
  [[nodiscard]] LaneAddresses from(llvm::Value* first) const;

 private:
  Frame& frame_;
  LaneLoop& loop_;
  u32 stride_ = 0;
  llvm::SmallVector<u16, 16> in_batch_;  // From its lowest. It is empty if there is a stride.
  llvm::SmallVector<u32, row_lanes> distances_;
};

}  // namespace wavekiln::emu::jit
