// The function that a chain becomes, and the ways out of it. It is a Handler, so it ends by jumping
// into another. Steps are given by their distance from the chain's first.
#pragma once

#include "emu/codegen/wave_values.h"

namespace wavekiln::emu::jit {

class Frame {
 public:
  Frame(llvm::Module& module, Request::Shape shape);

  llvm::BasicBlock* new_block();
  llvm::AllocaInst* new_variable(llvm::Type* type);
  // What is accessed only as whole slots and rows, LLVM keeps in the host's registers.
  llvm::Value* new_register_file();
  // A pointer to a table that is part of the code.
  llvm::Value* table_of(llvm::ArrayRef<u32> dwords);
  // Goes on in a new block if the condition holds, which it mostly does.
  void require(Builder& at, llvm::Value* condition, llvm::BasicBlock* otherwise);

  // Each gives a block that leaves the function.
  llvm::BasicBlock* going_to(u32 step) { return through(to_step_, step); }
  llvm::BasicBlock* branching_by(u32 step) { return through(by_branch_, step); }
  llvm::BasicBlock* refusing(u32 step) { return through(refused_, step); }
  llvm::BasicBlock* abandoning(u32 step) { return through(abandoned_, step); }

  llvm::Value* wave() { return function_.getArg(0); }
  llvm::Value* first_step() { return function_.getArg(1); }
  // Pointers into those two.
  llvm::Value* in_memory(std::size_t offset);
  llvm::Value* branches_left();
  llvm::Value* load_target(u32 step);
  llvm::Value* load_hook(std::size_t offset);
  llvm::Value* in_narrow_group(std::size_t offset);

  const Request::Shape shape;

  // In the code for a region, a row has only the group's lanes. A mask has all the wave's.
  struct Group {
    llvm::Value* lanes;
    llvm::Value* lane_numbers;
  };
  std::optional<Group> group;

  [[nodiscard]] unsigned lanes_in_row() const {
    return group ? NarrowGroup::size : shape.lane_count;
  }
  // From a mask of 64 bits to a bit for each place in a row, and back.
  llvm::Value* in_order_of_rows(Builder& at, llvm::Value* mask) const;
  llvm::Value* in_order_of_lanes(Builder& at, llvm::Value* bits) const;

 private:
  llvm::Function& function_;

 public:
  // For what is done once for the whole wave. Each segment goes on from where the last left it.
  Builder builder;

 private:
  llvm::PHINode* new_exit(llvm::function_ref<void(llvm::Value* step)> leave);
  llvm::BasicBlock* through(llvm::PHINode* exit, u32 step);
  llvm::Value* load_member(llvm::Value* step, std::size_t offset);
  void jump(llvm::Value* handler, llvm::Value* step);
  void take_branch(llvm::Value* step);

  llvm::DenseMap<llvm::Constant*, llvm::Value*> tables_;
  llvm::PHINode* to_step_;
  llvm::PHINode* by_branch_;
  llvm::PHINode* refused_;
  llvm::PHINode* abandoned_;
};

// Where the code of one segment finds the registers, and goes when it gives up. See Hooks.
struct Surroundings {
  Frame& frame;
  SlotValues& slots;
  llvm::BasicBlock* refused;
  llvm::BasicBlock* abandoned;
};

}  // namespace wavekiln::emu::jit
