#include "emu/codegen/pieces.h"

#include <llvm/Analysis/VectorUtils.h>

namespace wavekiln::emu::jit {

using namespace llvm;

Value* opaque(Builder& builder, Value* piece) {
  if (llvm::isa<Constant>(piece) || bits_in(piece) < 32) return piece;
  Type* floats = FixedVectorType::get(builder.getFloatTy(), strand_lanes);
  return builder.CreateBitCast(
      builder.CreateArithmeticFence(builder.CreateBitCast(piece, floats), floats),
      piece->getType());
}

void PieceTable::replace(Value* vector, Forms forms) {
  forms_[vector] = std::move(forms);
  wholes_[vector] = nullptr;
}

bool PieceTable::has_quads(Value* vector) const {
  const auto found = forms_.find(vector);
  return llvm::isa<Constant>(vector) || (found != forms_.end() && !found->second.quads.empty());
}

bool PieceTable::has_dwords(Value* vector) const {
  const auto found = forms_.find(vector);
  return llvm::isa<Constant>(vector) || (found != forms_.end() && !found->second.low.empty());
}

void PieceTable::build_beside(Value* vector) {
  auto* made = dyn_cast<Instruction>(vector);
  if (made != nullptr && made->getParent() != builder_.GetInsertBlock())
    builder_.SetInsertPoint(made->getParent()->getTerminator());
}

Pieces PieceTable::strands_of(Value* vector) {
  Pieces strands;
  const unsigned lanes = cast<FixedVectorType>(vector->getType())->getNumElements();
  for (unsigned first = 0; first < lanes; first += strand_lanes)
    strands.push_back(
        builder_.CreateShuffleVector(vector, createSequentialMask(first, strand_lanes, 0)));
  return strands;
}

const PieceTable::Forms& PieceTable::with_dwords(Value* vector) {
  if (!forms_[vector].low.empty()) return forms_[vector];
  const IRBuilderBase::InsertPointGuard guard(builder_);
  build_beside(vector);
  Type* dwords = FixedVectorType::get(builder_.getInt32Ty(), strand_lanes);
  Forms& forms = forms_[vector];
  if (forms.quads.empty() && bits_in(vector) < 64) {
    forms.low = strands_of(vector);
    for (Value*& strand : forms.low)
      strand = bits_in(vector) == 1 ? builder_.CreateSExt(strand, dwords) : strand;
    return forms;
  }
  const Pieces all = quads(vector);
  for (std::size_t first = 0; first < all.size(); first += 2) {
    Value* one = builder_.CreateBitCast(all[first], dwords);
    Value* other = builder_.CreateBitCast(all[first + 1], dwords);
    forms.low.push_back(builder_.CreateShuffleVector(one, other, {0, 2, 8, 10, 4, 6, 12, 14}));
    forms.high.push_back(builder_.CreateShuffleVector(one, other, {1, 3, 9, 11, 5, 7, 13, 15}));
  }
  return forms;
}

Pieces PieceTable::quads(Value* vector) {
  Forms& forms = forms_[vector];
  if (!forms.quads.empty()) return forms.quads;
  const IRBuilderBase::InsertPointGuard guard(builder_);
  build_beside(vector);
  if (bits_in(vector) == 1) return forms.quads = interleaved(low(vector), low(vector));
  if (!forms.low.empty()) return forms.quads = interleaved(forms.low, forms.high);
  Type* integers = vector->getType()->getWithNewType(builder_.getInt64Ty());
  return forms.quads = in_fours(strands_of(builder_.CreateBitCast(vector, integers)));
}

Value* PieceTable::whole(Value* vector) {
  if (!is_replaced(vector)) return vector;
  if (Value* known = wholes_[vector]) return known;
  const IRBuilderBase::InsertPointGuard guard(builder_);
  build_beside(vector);
  const Pieces strands = bits_in(vector) == 64 ? in_strands(quads(vector)) : low(vector);
  Value* joined = strands.size() == 1 ? strands[0] : concatenateVectors(builder_, strands);
  return wholes_[vector] = bits_in(vector) == 1 ? builder_.CreateIsNeg(joined)
                                                : builder_.CreateBitCast(joined, vector->getType());
}

Pieces PieceTable::in_fours(ArrayRef<Value*> strands) {
  Pieces fours;
  for (Value* strand : strands) {
    fours.push_back(builder_.CreateShuffleVector(strand, {0, 1, 4, 5}));
    fours.push_back(builder_.CreateShuffleVector(strand, {2, 3, 6, 7}));
  }
  return fours;
}

Pieces PieceTable::in_strands(ArrayRef<Value*> fours) {
  Pieces strands;
  for (std::size_t first = 0; first < fours.size(); first += 2)
    strands.push_back(
        builder_.CreateShuffleVector(fours[first], fours[first + 1], {0, 1, 4, 5, 2, 3, 6, 7}));
  return strands;
}

Pieces PieceTable::interleaved(ArrayRef<Value*> low, ArrayRef<Value*> high) {
  Type* quad = FixedVectorType::get(builder_.getInt64Ty(), strand_lanes / 2);
  Pieces quads;
  for (const auto [one, other] : zip_equal(low, high)) {
    for (const int first : {0, 2}) {
      Value* mixed = builder_.CreateShuffleVector(
          one, other,
          {first, first + 8, first + 1, first + 9, first + 4, first + 12, first + 5, first + 13});
      quads.push_back(builder_.CreateBitCast(mixed, quad));
    }
  }
  return quads;
}

}  // namespace wavekiln::emu::jit
