// Copies semantic functions into the code that is being built, for a batch of lanes at once. Each
// value becomes a vector, and branches become selects. What is the same in all lanes stays a
// scalar, and is computed before the loop over the batches.
//
// It also collects *doubts*: the lanes in which the copy might not give the interpreter's result.
// Those are lanes that reach something which cannot be vectorised, such as a call, and lanes in
// which arithmetic gives a NaN.
#pragma once

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/VectorTypeUtils.h>

#include "emu/codegen/nans.h"
#include "wavekiln/result.h"

namespace wavekiln::emu::jit {

using Builder = llvm::IRBuilder<llvm::InstSimplifyFolder>;

// Whether it has an element for each lane of the batch.
inline bool is_wide(const llvm::Value* value) { return llvm::isVectorizedTy(value->getType()); }

// Does what the instruction does, with these operands and a result of that type. The copy makes
// none of its promises, such as not to wrap.
llvm::Value* copy_with(Builder& builder, llvm::Instruction& original, llvm::Type* type,
                       llvm::ArrayRef<llvm::Value*> operands);

class Inliner {
 public:
  // `once` builds what is the same in all lanes, and `each` the rest.
  Inliner(Builder& once, Builder& each, unsigned lanes) : once_(once), each_(each), lanes_(lanes) {}

  // Arguments are cut or extended to the sizes of the parameters.
  Result<llvm::Value*> call(llvm::Function& function, llvm::ArrayRef<llvm::Value*> arguments);

  // A vector stays as it is.
  llvm::Value* in_all_lanes(llvm::Value* value);
  Builder& builder_for(llvm::ArrayRef<llvm::Value*> operands);

  void doubt(llvm::Value* lanes);
  // Each is a bit or a vector of them. Call it when the results have been put to their last use.
  std::vector<llvm::Value*> doubts(const llvm::Value* active, LookAt place = LookAt::sums);

 private:
  class Copy;

  Builder& once_;
  Builder& each_;
  unsigned lanes_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> splats_;
  std::vector<llvm::Value*> doubts_;
  llvm::SetVector<llvm::Value*> float_results_;
};

}  // namespace wavekiln::emu::jit
