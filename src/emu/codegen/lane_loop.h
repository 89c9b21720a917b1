// The shape of a segment's code. Each of its three parts has a builder, so that one pass over the
// operations can add to all of them.
//
//   early ─▶ for each batch of lanes that has an active one: body ─▶ late
#pragma once

#include "emu/codegen/frame.h"

namespace wavekiln::emu::jit {

class LaneLoop {
 public:
  LaneLoop(Surroundings around, const Recipe& recipe);

  // These are for the early part. Lanes are numbers of 64 bits.
  llvm::Value* within_wave(llvm::Value* lane);
  llvm::Value* first_lane_in(llvm::Value* mask);
  llvm::Value* first_active_lane();  // By its place in a row.
  llvm::Value* load_lane(Row row, llvm::Value* lane);
  // The whole row, with zeros in the other lanes.
  llvm::Value* load_active_lanes(Row row);

  // In the body, those of the batch.
  llvm::Value* lane_numbers();
  llvm::Value* first_active_in_batch();
  // In the body, the batch's part of a table with a dword for each lane.
  llvm::Value* load_batch(llvm::Value* table);
  llvm::Value* batch_of(llvm::ArrayRef<u32> table);
  // In the body, the batch's part of a mask, as a vector of bits.
  llvm::Value* lanes_in(llvm::Value* mask);
  // The reverse: in the late part, the mask of the active lanes whose bit was set in the body.
  llvm::Value* mask_of(llvm::Value* bits);
  // In the late part, whether any of these bits or vectors of bits was set in an active lane.
  llvm::Value* any_of(llvm::ArrayRef<llvm::Value*> conditions);
  // Joins the parts, and leaves `early` at the end of the late one.
  void close();

  Builder& early;
  Builder body;
  Builder late;
  llvm::Value* all_lanes;  // A mask.
  LaneBatch batch;
  bool is_short_of_registers;  // If the operations are done in their own order.

 private:
  LaneLoop(Surroundings around, const Recipe& recipe, unsigned pressure);

  llvm::AllocaInst* new_variable(llvm::Type* type);
  llvm::Value* address_of(Row row);
  [[nodiscard]] LaneMask first_lanes_of_batches() const {
    return emu::all_lanes / first_lanes(batch.size);
  }
  llvm::Value* first_lanes_of_active_batches();

  Surroundings around_;
  llvm::Value* exec_;
  llvm::BasicBlock* first_in_late_;
  // It is null if there is one batch. Else it says which are left: all from `batch.first` on, or
  // under a partial EXEC those whose first lanes are in this mask.
  llvm::PHINode* progress_ = nullptr;
};

}  // namespace wavekiln::emu::jit
