// A kernel is written for hundreds of registers, and a host has 16 or 32. A tile of a matrix
// product adds to each of 64 sums in turn, for one k after another. The host does better to take
// one sum through all the k, store it, and only then load the next.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/IR/BasicBlock.h>

namespace wavekiln::emu::jit {

// Loads that may be put off, each with the store that overwrites what it reads, or with null.
using MovableLoads = llvm::DenseMap<llvm::Value*, llvm::Value*>;

// Keeps the accesses to memory in their order, and moves all else to just before the first of them
// that needs it. The given loads are moved too. The block must have no terminator yet.
void compute_when_needed(llvm::BasicBlock& block, const MovableLoads& loads);

// About how many of the host's instructions would be left of the block, if only these were used.
std::size_t work_needed_for(llvm::ArrayRef<llvm::Value*> values, llvm::BasicBlock& block);

}  // namespace wavekiln::emu::jit
