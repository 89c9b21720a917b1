#include "emu/codegen/nans.h"

#include <llvm/IR/ConstantRange.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/PatternMatch.h>

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// The rows of a result are made whether or not anything reads them.
bool is_idle(const User* user) {
  return llvm::isa<CastInst, ShuffleVectorInst, BinaryOperator, SelectInst>(user) &&
         !is_float_arithmetic(*user) && all_of(user->users(), is_idle);
}

// Each lane of its result comes from the same lane of its operands. Results are shuffled only to
// split and join pairs of rows, or on their way to a store.
bool only_computes(const Instruction& user) {
  using namespace PatternMatch;
  return llvm::isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, ShuffleVectorInst>(
             user) ||
         is_float_arithmetic(user) || match(&user, m_FAbs(m_Value()));
}

// Given a NaN, it gives one with the same width.
bool keeps_nan(const User* user) {
  using namespace PatternMatch;
  return match(user, m_Xor(m_Value(), m_SignMask())) ||
         match(user, m_And(m_Value(), m_MaxSignedValue())) ||
         match(user, m_Or(m_Value(), m_Constant())) || match(user, m_FAbs(m_Value())) ||
         match(user, m_ElementWiseBitCast(m_Value()));
}

// With one operand, a NaN has only one payload to take. But the root of an f64 may stand for an
// idiom, which has other steps.
bool is_beyond_doubt(const Value& result) {
  using namespace PatternMatch;
  return match(&result, m_Sqrt(m_Value())) && result.getType()->getScalarType()->isFloatTy();
}

// Whether it compares the bits of a magnitude, and has the same outcome for all NaNs.
bool only_tells_class(const Instruction& user, const fltSemantics& format) {
  using namespace PatternMatch;
  const auto magnitude =
      m_CombineOr(m_BitCast(m_FAbs(m_Value())), m_And(m_Value(), m_MaxSignedValue()));
  CmpPredicate predicate;
  const APInt* bound = nullptr;
  if (!match(&user, m_ICmp(predicate, magnitude, m_APInt(bound)))) return false;
  const APInt infinity = APFloat::getInf(format).bitcastToAPInt();
  const ConstantRange nans(infinity + 1, APInt::getSignMask(infinity.getBitWidth()));
  return nans.icmp(predicate, *bound) || nans.icmp(CmpInst::getInversePredicate(predicate), *bound);
}

// Finds the ways by which the payload of a NaN could come to make a difference. Kernels often
// compute what may be a NaN, and then choose something else.
class PayloadFollower {
 public:
  PayloadFollower(Value& result, const Value* active)
      : format_(result.getType()->getScalarType()->getFltSemantics()), active_(active) {
    follow(result, /*is_nan=*/true, {&result});
  }

  std::vector<Watch> ways;

 private:
  static constexpr std::size_t most_choices = 3;

  // The value is a NaN with that payload, or else is made from one's bits.
  void follow(Value& value, bool is_nan, const Watch& so_far) {
    for (Use& use : value.uses()) {
      auto& user = cast<Instruction>(*use.getUser());
      if (is_idle(&user) || (is_nan && takes_any_nan_alike(user))) continue;
      const bool is_choice = llvm::isa<SelectInst>(user) && use.getOperandNo() != 0;
      if (!only_computes(user) || --steps_left_ < 0 ||
          (is_choice && (so_far.choices.size() == most_choices || user.getOperand(0) == active_))) {
        if (!is_contained(ways, so_far)) ways.push_back(so_far);
        continue;
      }
      Watch further = so_far;
      if (is_choice) further.choices.push_back(&use);
      follow(user, is_nan && (is_choice || keeps_nan(&user) || is_beyond_doubt(user)), further);
    }
  }

  // If the payload of what arithmetic gives matters, that is watched by itself.
  [[nodiscard]] bool takes_any_nan_alike(const Instruction& user) const {
    return (is_float_arithmetic(user) && !is_beyond_doubt(user)) ||
           llvm::isa<FCmpInst, FPToSIInst, FPToUIInst>(user) || only_tells_class(user, format_);
  }

  const fltSemantics& format_;
  const Value* active_;
  int steps_left_ = 100;
};

// Whether a NaN there would make one of those results a NaN too.
bool reaches(const Value& value, const SmallPtrSetImpl<const Value*>& results) {
  return !llvm::isa<Constant>(value) && any_of(value.users(), [&](const User* user) {
    return results.contains(user) || (keeps_nan(user) && reaches(*user, results));
  });
}

Value* beneath_casts(Value* value) {
  while (auto* cast = dyn_cast<BitCastInst>(value)) value = cast->getOperand(0);
  return value;
}

IntrinsicInst* as_fma(Value* value) {
  auto* call = dyn_cast<IntrinsicInst>(value);
  return call != nullptr && call->getIntrinsicID() == Intrinsic::fma ? call : nullptr;
}

// So LLVM has no change of sign to fold into it, which would leave that of a NaN as it was.
bool is_only_stored_or_added_to(Value& sum) {
  return all_of(sum.uses(), [](Use& use) {
    User* user = use.getUser();
    if (llvm::isa<BitCastInst>(user)) return is_only_stored_or_added_to(*user);
    if (llvm::isa<SelectInst>(user)) return all_of(user->users(), IsaPred<StoreInst>);
    return llvm::isa<StoreInst>(user) || (as_fma(user) != nullptr && use.getOperandNo() == 2);
  });
}

// Empty unless it is a row with some products added to it.
SmallVector<Value*> factors_of(Value* sum) {
  SmallVector<Value*> factors;
  for (IntrinsicInst* step = nullptr; (step = as_fma(sum)) != nullptr;) {
    const std::array own{step->getArgOperand(0), step->getArgOperand(1)};
    if (!is_only_stored_or_added_to(*step) || any_of(own, IsaPred<Constant>)) return {};
    append_range(factors, own);
    sum = beneath_casts(step->getArgOperand(2));
  }
  return llvm::isa<LoadInst>(sum) ? factors : SmallVector<Value*>();
}

}  // namespace

bool is_float_arithmetic(const Value& value) {
  if (const auto* call = dyn_cast<IntrinsicInst>(&value)) {
    return is_contained({Intrinsic::fma, Intrinsic::sqrt, Intrinsic::floor, Intrinsic::ceil,
                         Intrinsic::trunc, Intrinsic::roundeven, Intrinsic::rint},
                        call->getIntrinsicID());
  }
  return llvm::isa<FPExtInst, FPTruncInst>(value) ||
         (llvm::isa<BinaryOperator>(value) && value.getType()->isFPOrFPVectorTy());
}

std::vector<Watch> floats_to_watch(ArrayRef<Value*> results, LookAt place, const Value* active) {
  constexpr std::size_t most_ways = 2;
  std::vector<Watch> found;
  SmallPtrSet<const Value*, 32> watched;
  SmallPtrSet<const Value*, 32> seen_factors;
  for (Value* result : reverse(results)) {
    if (is_beyond_doubt(*result)) continue;
    const bool is_covered = reaches(*result, watched);
    if (!is_covered && !llvm::isa<Constant>(result)) {
      const std::vector<Watch> ways = PayloadFollower(*result, active).ways;
      if (ways.empty()) continue;
      if (ways.size() <= most_ways && !is_contained(ways, Watch{result}) && place == LookAt::sums) {
        append_range(found, ways);
        continue;
      }
    }
    if (is_float_arithmetic(*result)) watched.insert(result);
    if (is_covered) continue;
    const auto factors = place == LookAt::factors ? factors_of(result) : SmallVector<Value*>();
    if (factors.empty()) found.push_back({result});
    for (Value* factor : factors) {
      if (seen_factors.insert(beneath_casts(factor)).second) found.push_back({factor});
    }
  }
  return found;
}

}  // namespace wavekiln::emu::jit
