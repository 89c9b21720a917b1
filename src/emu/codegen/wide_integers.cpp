#include "emu/codegen/wide_integers.h"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Support/KnownBits.h>

#include "emu/codegen/masks.h"

namespace wavekiln::emu::jit {

using namespace llvm;

PieceTable::Forms shifted(Builder& builder, PieceTable& table, Instruction::BinaryOps opcode,
                          Value* vector, u64 places) {
  const bool is_left = opcode == Instruction::Shl;
  // Bits go from the one to the other.
  const Pieces giving = is_left ? table.low(vector) : table.high(vector);
  const Pieces taking = is_left ? table.high(vector) : table.low(vector);
  const auto shift = [&](Value* dword, u64 by) {
    return builder.CreateBinOp(opcode, dword, ConstantInt::get(dword->getType(), by));
  };
  const auto gives = [&](Value* own) {
    return places < 32 ? shift(own, places) : shift(shift(own, 31), 1);
  };
  const auto takes = [&](Value* own, Value* other) {
    if (places >= 32) return shift(other, places - 32);
    return is_left ? builder.CreateOr(shift(own, places),
                                      builder.CreateLShr(builder.CreateLShr(other, 1), 31 - places))
                   : builder.CreateOr(builder.CreateLShr(own, places),
                                      builder.CreateShl(builder.CreateShl(other, 1), 31 - places));
  };
  PieceTable::Forms forms{each(gives, giving), each(takes, taking, giving)};
  if (!is_left) std::swap(forms.low, forms.high);
  return forms;
}

PieceTable::Forms summed(Builder& builder, PieceTable& table, Instruction::BinaryOps opcode,
                         Value* a, Value* b) {
  const bool adds = opcode == Instruction::Add;
  const auto apply = [&](Value* x, Value* y) { return builder.CreateBinOp(opcode, x, y); };
  const auto carry = [&](Value* high, Value* low, Value* a_low) {
    Value* carries = fenced(
        builder, mask_where(builder, adds ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGT, low, a_low));
    return adds ? builder.CreateSub(high, carries) : builder.CreateAdd(high, carries);
  };
  const Pieces low = each(apply, table.low(a), table.low(b));
  return {low, each(carry, each(apply, table.high(a), table.high(b)), low, table.low(a))};
}

// The host multiplies the low dwords of quads.
Pieces product_of_dwords(Builder& builder, PieceTable& table, Value* a, Value* b) {
  const DataLayout& layout = builder.GetInsertBlock()->getDataLayout();
  const auto plainly = [](Value* it) {
    return getSplatValue(it) != nullptr ? getSplatValue(it) : it;
  };
  const auto is_unsigned = [&](Value* it) {
    return computeKnownBits(plainly(it), layout).countMinLeadingZeros() >= 32;
  };
  const auto is_too_wide = [&](Value* it) { return ComputeNumSignBits(plainly(it), layout) <= 32; };
  const bool is_signed = !is_unsigned(a) || !is_unsigned(b);
  if (is_signed && (is_too_wide(a) || is_too_wide(b))) return {};
  const auto widened = [&](Value* quad) {
    return is_signed ? builder.CreateAShr(builder.CreateShl(quad, 32), 32)
                     : builder.CreateAnd(quad, UINT32_MAX);
  };
  const auto factors = [&](Value* it) {
    return each(widened, table.has_quads(it) ? table.quads(it)
                                             : table.interleaved(table.low(it), table.low(it)));
  };
  const auto multiply = [&](Value* x, Value* y) { return builder.CreateMul(x, y); };
  return each(multiply, factors(a), factors(b));
}

Pieces compared(Builder& builder, PieceTable& table, CmpInst::Predicate predicate, Value* a,
                Value* b) {
  const auto compare = [&](Value* a_low, Value* b_low, Value* a_high, Value* b_high) {
    return chosen(builder, mask_where(builder, CmpInst::ICMP_EQ, a_high, b_high),
                  mask_where(builder, ICmpInst::getUnsignedPredicate(predicate), a_low, b_low),
                  mask_where(builder, CmpInst::getStrictPredicate(predicate), a_high, b_high));
  };
  return each(compare, table.low(a), table.low(b), table.high(a), table.high(b));
}

}  // namespace wavekiln::emu::jit
