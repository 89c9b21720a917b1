#include "emu/codegen/dword_pairs.h"

#include <llvm/Analysis/VectorUtils.h>

namespace wavekiln::emu::jit {

using namespace llvm;

Value* joined(Builder& builder, Value* low, Value* high) {
  Type* whole = low->getType()->getWithNewBitWidth(64);
  return builder.CreateOr(builder.CreateZExt(low, whole),
                          builder.CreateShl(builder.CreateZExt(high, whole), 32));
}

Value* dword_of(Builder& builder, Value* whole, unsigned index) {
  Type* type = whole->getType();
  return builder.CreateTrunc(
      builder.CreateLShr(builder.CreateZExt(whole, type->getWithNewBitWidth(64)), u64{32} * index),
      type->getWithNewBitWidth(32));
}

Value* DwordPairs::join(Value* low, Value* high) {
  Value*& whole = wholes_[{low, high}];
  if (whole != nullptr) return whole;
  Builder& builder = inliner_.builder_for({low, high});
  if (!is_wide(low) && !is_wide(high)) return whole = joined(builder, low, high);
  const Halves wide{inliner_.in_all_lanes(low), inliner_.in_all_lanes(high)};
  if (by_shuffling_) {
    auto* type = cast<FixedVectorType>(wide[0]->getType());
    Value* mixed = builder.CreateShuffleVector(wide[0], wide[1],
                                               createInterleaveMask(type->getNumElements(), 2));
    whole = builder.CreateBitCast(mixed, type->getWithNewBitWidth(64));
  } else {
    whole = joined(builder, wide[0], wide[1]);
  }
  remember(whole, {low, high});
  return whole;
}

DwordPairs::Halves DwordPairs::split(Value* whole) {
  Builder& builder = inliner_.builder_for(whole);
  const auto half = [&](unsigned index) {
    auto* type = dyn_cast<FixedVectorType>(whole->getType());
    if (type == nullptr || !by_shuffling_) return dword_of(builder, whole, index);
    const unsigned lanes = type->getNumElements();
    Value* mixed =
        builder.CreateBitCast(whole, FixedVectorType::get(builder.getInt32Ty(), 2 * lanes));
    return builder.CreateShuffleVector(mixed, createStrideMask(index, 2, lanes));
  };
  const Halves halves{half(0), half(1)};
  remember(whole, halves);
  return halves;
}

Value* DwordPairs::simplified(Value* dword) {
  auto* choice = dyn_cast<SelectInst>(dword);
  if (choice == nullptr) return dword;
  const Origin first = origins_.lookup(choice->getTrueValue());
  const Origin second = origins_.lookup(choice->getFalseValue());
  if (first.whole == nullptr || second.whole == nullptr || first.index != second.index)
    return dword;
  Halves& halves = choices_[{choice->getCondition(), first.whole, second.whole}];
  if (halves[0] == nullptr) {
    halves = split(inliner_.builder_for(dword).CreateSelect(choice->getCondition(), first.whole,
                                                            second.whole));
  }
  return halves[first.index];
}

void DwordPairs::remember(Value* whole, Halves halves) {
  wholes_[halves] = whole;
  for (unsigned index = 0; Value* half : halves) {
    if (is_wide(half)) origins_.try_emplace(half, whole, index);
    ++index;
  }
}

}  // namespace wavekiln::emu::jit
