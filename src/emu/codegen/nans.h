// Where the code has to look for NaNs. Their payloads depend on the order of the host's operands,
// and so might differ from the interpreter's.
#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>
#include <llvm/IR/Value.h>

#include <vector>

namespace wavekiln::emu::jit {

// Rounding operations, which give a NaN whenever they are given one.
bool is_float_arithmetic(const llvm::Value& value);

// For a sum of products, it can look at the sum or at all the factors. A sum that starts as a NaN
// keeps its payload in any order, if no factor is one.
enum class LookAt : bool { sums, factors };

struct Watch {
  llvm::Value* number;
  // A NaN matters only in the lanes where each of these operands is chosen by its select.
  llvm::SmallVector<llvm::Use*, 3> choices{};

  bool operator==(const Watch&) const = default;
};

// If none of these floats is a NaN, the bits of the results are beyond doubt. The results are in
// the order in which they were made, and have been put to their last use. Choosing the `active`
// lanes counts as no choice.
std::vector<Watch> floats_to_watch(llvm::ArrayRef<llvm::Value*> results, LookAt place,
                                   const llvm::Value* active);

}  // namespace wavekiln::emu::jit
