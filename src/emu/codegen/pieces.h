// The forms in which AVX2 can hold a vector. It is cut into *strands* of eight lanes. A strand of
// bits becomes a mask of dwords. One of 64-bit elements is held as low and high dwords, or as two
// *quads*, which have the lanes 0, 1, 4, 5 and 2, 3, 6, 7. In that order, going from one form to
// the other takes two quick shuffles. A mask can be held as quads too.
#pragma once

#include "emu/codegen/inliner.h"
#include "emu/semantics/types.h"

namespace wavekiln::emu::jit {

inline constexpr unsigned strand_lanes = 8;

using Pieces = llvm::SmallVector<llvm::Value*, 4>;

// Of each element.
inline unsigned bits_in(const llvm::Value* value) {
  return value->getType()->getScalarSizeInBits();
}

// Applies the function to the first piece of each list, then to the second, and so on.
Pieces each(auto function, const Pieces& first, const auto&... others) {
  Pieces results;
  for (std::size_t at = 0; at < first.size(); ++at)
    results.push_back(function(first[at], others[at]...));
  return results;
}

// The same piece, which LLVM will take as it is, whatever it was made from.
llvm::Value* opaque(Builder& builder, llvm::Value* piece);

// Each form of a vector is made when it is first asked for, in the block that defines the vector.
class PieceTable {
 public:
  struct Forms {
    Pieces low{};  // If the elements have up to 32 bits, the strands themselves.
    Pieces high{};
    Pieces quads{};  // Of integers.
  };

  explicit PieceTable(Builder& builder) : builder_(builder) {}

  // These stand for it from now on.
  void replace(llvm::Value* vector, Forms forms);
  [[nodiscard]] bool is_replaced(llvm::Value* vector) const { return wholes_.contains(vector); }
  // Whether it would take no work to get them.
  [[nodiscard]] bool has_quads(llvm::Value* vector) const;
  [[nodiscard]] bool has_dwords(llvm::Value* vector) const;

  Pieces low(llvm::Value* vector) { return with_dwords(vector).low; }
  Pieces high(llvm::Value* vector) { return with_dwords(vector).high; }
  Pieces quads(llvm::Value* vector);
  // Of the vector's own type.
  llvm::Value* whole(llvm::Value* vector);

  // Between strands and fours of lanes in the order of quads, whatever their elements.
  Pieces in_fours(llvm::ArrayRef<llvm::Value*> strands);
  Pieces in_strands(llvm::ArrayRef<llvm::Value*> fours);
  Pieces interleaved(llvm::ArrayRef<llvm::Value*> low, llvm::ArrayRef<llvm::Value*> high);

 private:
  const Forms& with_dwords(llvm::Value* vector);
  Pieces strands_of(llvm::Value* vector);
  void build_beside(llvm::Value* vector);

  Builder& builder_;
  std::map<llvm::Value*, Forms> forms_;
  llvm::DenseMap<llvm::Value*, llvm::Value*> wholes_;  // Null until one is needed.
};

}  // namespace wavekiln::emu::jit
