// A value of 64 bits lies in two registers, and the host has to shuffle to get from one form to the
// other. So each value's two forms are remembered, and none is split only to be joined again.
#pragma once

#include <map>

#include "emu/codegen/inliner.h"
#include "emu/semantics/types.h"

namespace wavekiln::emu::jit {

// By shifts, for scalars and vectors alike.
llvm::Value* joined(Builder& builder, llvm::Value* low, llvm::Value* high);
llvm::Value* dword_of(Builder& builder, llvm::Value* whole, unsigned index);

class DwordPairs {
 public:
  using Halves = std::array<llvm::Value*, 2>;

  DwordPairs(Inliner& inliner, bool by_shuffling)
      : inliner_(inliner), by_shuffling_(by_shuffling) {}

  llvm::Value* join(llvm::Value* low, llvm::Value* high);
  Halves split(llvm::Value* whole);
  // A kernel chooses between two f64s a dword at a time. For such a choice, this gives a half of
  // the choice between the whole values. Any other dword stays as it is.
  llvm::Value* simplified(llvm::Value* dword);

 private:
  struct Origin {
    llvm::Value* whole = nullptr;
    unsigned index = 0;
  };

  void remember(llvm::Value* whole, Halves halves);

  Inliner& inliner_;
  bool by_shuffling_;
  std::map<Halves, llvm::Value*> wholes_;
  llvm::DenseMap<llvm::Value*, Origin> origins_;           // Of the halves that are vectors.
  std::map<std::array<llvm::Value*, 3>, Halves> choices_;  // By the operands of the select.
};

}  // namespace wavekiln::emu::jit
