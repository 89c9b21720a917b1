#include "emu/codegen/paired_products.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;
using namespace PatternMatch;

// Bits of each dword, extended. With no source, it is the number 1.
struct BitField {
  Value* source = nullptr;
  u64 first = 0;
  u64 width = 1;
  bool is_signed = false;

  [[nodiscard]] bool fits_low_half() const {
    return first + width <= 16 && (is_signed || width < 16);
  }
  [[nodiscard]] BitField in_high_half() const {
    return {source, source != nullptr ? first + 16 : 0, width, is_signed};
  }
  bool operator==(const BitField&) const = default;
};

std::optional<BitField> field_in(Value* value) {
  Value* source = nullptr;
  u64 left = 0;
  u64 right = 0;
  const APInt* mask = nullptr;
  if (match(value, m_AShr(m_Shl(m_Value(source), m_ConstantInt(left)), m_ConstantInt(right))) &&
      left <= right)
    return BitField{source, right - left, 32 - right, true};
  if (match(value, m_Shr(m_Value(source), m_ConstantInt(right))))
    return BitField{source, right, 32 - right, llvm::isa<AShrOperator>(value)};
  if (!match(value, m_And(m_Value(source), m_LowBitMask(mask)))) return std::nullopt;
  Value* shifted = nullptr;
  if (match(source, m_LShr(m_Value(shifted), m_ConstantInt(right))))
    return BitField{shifted, right, mask->countr_one()};
  return BitField{source, 0, mask->countr_one()};
}

using Product = std::pair<BitField, BitField>;

std::optional<Product> product_in(Value* term) {
  Value* a = term;
  Value* b = nullptr;
  const bool has_two = match(term, m_Mul(m_Value(a), m_Value(b)));
  const std::optional<BitField> first = field_in(a);
  const std::optional<BitField> second = has_two ? field_in(b) : BitField();
  return first && second ? std::optional(Product(*first, *second)) : std::nullopt;
}

bool is_addition(const Value* value) { return match(value, m_Add(m_Value(), m_Value())); }

bool is_part_of_sum(const Instruction& addition) {
  return addition.hasOneUse() && is_addition(addition.user_back()) &&
         addition.user_back()->getParent() == addition.getParent();
}

void collect_terms(Instruction& sum, SmallVectorImpl<Value*>& terms) {
  for (Value* operand : sum.operands()) {
    auto* inner = dyn_cast<Instruction>(operand);
    if (inner != nullptr && is_addition(inner) && is_part_of_sum(*inner)) {
      collect_terms(*inner, terms);
    } else {
      terms.push_back(operand);
    }
  }
}

// Of both halves of each dword.
Value* extract(IRBuilder<>& builder, const BitField& field, Type* halves) {
  if (field.source == nullptr) return ConstantInt::get(halves, 1);
  Value* both = builder.CreateBitCast(field.source, halves);
  if (!field.is_signed)
    return builder.CreateAnd(builder.CreateLShr(both, field.first), first_lanes(field.width));
  return builder.CreateAShr(builder.CreateShl(both, 16 - field.first - field.width),
                            16 - field.width);
}

// Null if it has none.
Value* with_pairs(Instruction& sum, Intrinsic::ID multiply_and_add) {
  SmallVector<Value*> terms;
  collect_terms(sum, terms);
  const std::size_t given = terms.size();
  IRBuilder<> builder(&sum);
  Type* halves = Intrinsic::getType(sum.getContext(), multiply_and_add)->getParamType(0);
  for (Value*& term : terms) {
    const std::optional<Product> low = term != nullptr ? product_in(term) : std::nullopt;
    if (!low || !low->first.fits_low_half() || !low->second.fits_low_half()) continue;
    const BitField a = low->first.in_high_half();
    const BitField b = low->second.in_high_half();
    auto* high = find_if(terms, [&](Value* other) {
      return other != nullptr &&
             is_contained({std::optional(Product(a, b)), std::optional(Product(b, a))},
                          product_in(other));
    });
    if (high == terms.end()) continue;
    *high = nullptr;
    term = builder.CreateIntrinsic(
        sum.getType(), multiply_and_add,
        {extract(builder, low->first, halves), extract(builder, low->second, halves)});
  }
  erase(terms, nullptr);
  if (terms.size() == given) return nullptr;
  Value* total = terms.front();
  for (Value* term : drop_begin(terms)) total = builder.CreateAdd(total, term);
  return total;
}

}  // namespace

void pair_products(Function& function, HostSimd simd) {
  Type* dwords =
      FixedVectorType::get(Type::getInt32Ty(function.getContext()), vector_lanes_of(simd));
  SmallVector<Instruction*> sums;
  for (Instruction& instruction : instructions(function)) {
    if (is_addition(&instruction) && instruction.getType() == dwords &&
        !is_part_of_sum(instruction))
      sums.emplace_back(&instruction);
  }
  const Intrinsic::ID multiply_and_add =
      simd == HostSimd::avx512 ? Intrinsic::x86_avx512_pmaddw_d_512 : Intrinsic::x86_avx2_pmadd_wd;
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction* sum : sums) {
    if (Value* paired = with_pairs(*sum, multiply_and_add)) {
      sum->replaceAllUsesWith(paired);
      replaced.emplace_back(sum);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructions(replaced);
}

}  // namespace wavekiln::emu::jit
