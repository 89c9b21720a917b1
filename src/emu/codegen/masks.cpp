#include "emu/codegen/masks.h"

#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>

namespace wavekiln::emu::jit {

using namespace llvm;

Value* mask_where(Builder& builder, CmpInst::Predicate predicate, Value* a, Value* b) {
  // The host can compute only the opposite of these.
  using enum CmpInst::Predicate;
  if (predicate == ICMP_NE || (bits_in(a) == 32 && is_contained({ICMP_UGT, ICMP_ULT}, predicate))) {
    return builder.CreateNot(
        fenced(builder, mask_where(builder, CmpInst::getInversePredicate(predicate), a, b)));
  }
  Type* element = builder.getIntNTy(std::max(bits_in(a), 32U));
  return builder.CreateSExt(builder.CreateCmp(predicate, a, b),
                            a->getType()->getWithNewType(element));
}

Value* fenced(Builder& builder, Value* mask) {
  return llvm::isa<SExtInst>(mask) ? opaque(builder, mask) : mask;
}

Value* combined(Builder& builder, Instruction::BinaryOps opcode, Value* a, Value* b) {
  using namespace PatternMatch;
  const auto is_inverse = [](Value* mask) { return match(mask, m_Not(m_Value())); };
  a = fenced(builder, a);
  b = fenced(builder, b);
  // The host has an instruction for a AND NOT b.
  const bool is_dual = opcode == Instruction::Or
                           ? is_inverse(a) || is_inverse(b)
                           : opcode == Instruction::And && is_inverse(a) && is_inverse(b);
  if (!is_dual) return builder.CreateBinOp(opcode, a, b);
  return builder.CreateNot(
      builder.CreateBinOp(opcode == Instruction::Or ? Instruction::And : Instruction::Or,
                          builder.CreateNot(a), builder.CreateNot(b)));
}

Value* chosen(Builder& builder, Value* mask, Value* if_set, Value* if_clear) {
  using namespace PatternMatch;
  if (Value* inverse = nullptr; match(mask, m_Not(m_Value(inverse))))
    return chosen(builder, inverse, if_clear, if_set);
  Type* type = if_set->getType();
  if (llvm::isa<Constant>(mask) || bits_in(if_set) < 32)
    return builder.CreateSelect(builder.CreateIsNeg(mask), if_set, if_clear);
  const auto logic = [&](Instruction::BinaryOps opcode, Value* lanes, Value* other) {
    Value* bits = builder.CreateBitCast(fenced(builder, other), mask->getType());
    return builder.CreateBitCast(builder.CreateBinOp(opcode, lanes, bits), type);
  };
  if (match(if_clear, m_Zero())) return logic(Instruction::And, fenced(builder, mask), if_set);
  if (match(if_set, m_AllOnes())) return logic(Instruction::Or, fenced(builder, mask), if_clear);
  if (match(if_set, m_Zero()))
    return logic(Instruction::And, builder.CreateNot(fenced(builder, mask)), if_clear);
  Type* floats = FixedVectorType::get(builder.getFloatTy(), strand_lanes);
  Value* blend = builder.CreateIntrinsic(
      floats, Intrinsic::x86_avx_blendv_ps_256,
      {builder.CreateBitCast(if_clear, floats), builder.CreateBitCast(if_set, floats),
       builder.CreateBitCast(mask, floats)});
  return builder.CreateBitCast(blend, type);
}

Pieces masks_from_bits(Builder& builder, Value* bits) {
  Pieces masks;
  Value* repeated = nullptr;
  for (unsigned first = 0; first < bits_in(bits); first += strand_lanes) {
    if (first % 32 == 0) {
      repeated = builder.CreateVectorSplat(
          strand_lanes,
          builder.CreateZExtOrTrunc(builder.CreateLShr(bits, first), builder.getInt32Ty()));
    }
    std::array<u32, strand_lanes> own{};
    for (unsigned lane = 0; lane < strand_lanes; ++lane) own[lane] = 1U << (first + lane) % 32;
    Value* tested = ConstantDataVector::get(builder.getContext(), own);
    masks.push_back(
        mask_where(builder, CmpInst::ICMP_EQ, builder.CreateAnd(repeated, tested), tested));
  }
  return masks;
}

Value* bits_from_masks(Builder& builder, const Pieces& masks, Type* type) {
  Value* bits = ConstantInt::get(type, 0);
  for (const auto [strand, mask] : enumerate(masks)) {
    Value* own = builder.CreateIntrinsic(
        builder.getInt32Ty(), Intrinsic::x86_avx_movmsk_ps_256,
        builder.CreateBitCast(mask, FixedVectorType::get(builder.getFloatTy(), strand_lanes)));
    bits = builder.CreateOr(
        bits, builder.CreateShl(builder.CreateZExtOrTrunc(own, type), strand * strand_lanes));
  }
  return bits;
}

}  // namespace wavekiln::emu::jit
