// The frame of a segment's function. Each of its three parts has a builder, so that one pass over
// the operations can add to all of them.
//
//   early ─▶ for each batch of lanes that has an active one: body ─▶ late
#pragma once

#include "emu/codegen/wave_values.h"

namespace wavekiln::emu::jit {

class LaneLoop {
 public:
  LaneLoop(llvm::Function& function, const Request& request);

  // In the body, the batch's part of a mask, as a vector of bits.
  llvm::Value* lanes_in(llvm::Value* mask);
  // The reverse: in the late part, the mask of the active lanes whose bit was set in the body.
  llvm::Value* mask_of(llvm::Value* bits);
  // In the late part, whether any of these bits or vectors of bits was set in an active lane.
  llvm::Value* any_of(llvm::ArrayRef<llvm::Value*> conditions);
  // Goes on in a new block if the condition holds, and else returns.
  void require(Builder& builder, llvm::Value* condition, Ending otherwise);
  // Joins the parts. The late one has to return.
  void close();

  Builder early;
  Builder body;
  Builder late;
  llvm::Value* all_lanes;  // A mask.
  LaneBatch batch;

 private:
  llvm::BasicBlock* new_block();
  llvm::AllocaInst* new_variable(llvm::Type* type);

  llvm::Function& function_;
  unsigned lane_count_;
  llvm::Value* exec_;
  llvm::BasicBlock* head_;
  llvm::BasicBlock* latch_;
};

}  // namespace wavekiln::emu::jit
