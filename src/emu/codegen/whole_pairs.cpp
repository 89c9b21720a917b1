#include "emu/codegen/whole_pairs.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "emu/codegen/dword_pairs.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;
using namespace PatternMatch;
using Halves = std::pair<Value*, Value*>;

// These two undo `joined` and `dword_of`.

std::optional<Halves> halves_joined_by(Instruction& join) {
  Value* low = nullptr;
  Value* high = nullptr;
  const bool is_join =
      is_wide(&join) && join.getType()->isIntOrIntVectorTy(64) &&
      match(&join, m_Or(m_ZExt(m_Value(low)), m_Shl(m_ZExt(m_Value(high)), m_SpecificInt(32)))) &&
      low->getType() == high->getType() && low->getType()->isIntOrIntVectorTy(32);
  return is_join ? std::optional(Halves{low, high}) : std::nullopt;
}

Value* whole_split_into(Halves halves) {
  Value* whole = nullptr;
  const bool is_split = match(halves.first, m_Trunc(m_Value(whole))) &&
                        match(halves.second, m_Trunc(m_LShr(m_Specific(whole), m_SpecificInt(32))));
  return is_split ? whole : nullptr;
}

class Joiner {
 public:
  Joiner(Function& function, const DominatorTree& dominators)
      : function_(function),
        dominators_(dominators),
        builder_(function.getContext(), InstSimplifyFolder(function.getDataLayout())) {}

  void run() {
    std::vector<std::pair<Instruction*, Halves>> joins;
    for (Instruction& instruction : instructions(function_)) {
      if (const auto halves = halves_joined_by(instruction))
        joins.emplace_back(&instruction, *halves);
    }
    std::vector<Value*> wholes;
    for (const auto& [join, halves] : joins) wholes.push_back(whole_of(halves));
    for (const auto [whole, halves] : merges_) stand_in_for(halves, whole);
    for (const auto [join, whole] : zip_equal(make_first_range(joins), wholes))
      join->replaceAllUsesWith(whole);
  }

 private:
  // It is there wherever both halves are.
  Value* whole_of(Halves halves) {
    if (Value* known = wholes_.lookup(halves)) return known;
    const auto [low, high] = halves;
    auto* low_phi = dyn_cast<PHINode>(low);
    auto* high_phi = dyn_cast<PHINode>(high);
    if (low_phi != nullptr && high_phi != nullptr && low_phi->getParent() == high_phi->getParent())
      return merged(*low_phi, *high_phi);
    auto* low_choice = dyn_cast<SelectInst>(low);
    auto* high_choice = dyn_cast<SelectInst>(high);
    Value* whole = whole_split_into(halves);
    if (low_choice != nullptr && high_choice != nullptr &&
        low_choice->getCondition() == high_choice->getCondition())
      whole = chosen(*low_choice, *high_choice);
    if (whole == nullptr) whole = joined_anew(halves);
    return wholes_[halves] = whole;
  }

  Value* merged(PHINode& low, PHINode& high) {
    builder_.SetInsertPoint(&low);
    PHINode* whole =
        builder_.CreatePHI(low.getType()->getWithNewBitWidth(64), low.getNumIncomingValues());
    wholes_[{&low, &high}] = whole;
    merges_.emplace_back(whole, Halves{&low, &high});
    for (BasicBlock* from : low.blocks()) {
      whole->addIncoming(
          whole_of({low.getIncomingValueForBlock(from), high.getIncomingValueForBlock(from)}),
          from);
    }
    return whole;
  }

  Value* chosen(SelectInst& low, SelectInst& high) {
    Value* if_set = whole_of({low.getTrueValue(), high.getTrueValue()});
    Value* if_clear = whole_of({low.getFalseValue(), high.getFalseValue()});
    // A loop may have led back here.
    if (Value* known = wholes_.lookup({&low, &high})) return known;
    build_after({&low, &high});
    Instruction* whole = builder_.Insert(SelectInst::Create(low.getCondition(), if_set, if_clear));
    merges_.emplace_back(whole, Halves{&low, &high});
    return whole;
  }

  Value* joined_anew(Halves halves) {
    build_after(halves);
    Value* low = getSplatValue(halves.first);
    Value* high = getSplatValue(halves.second);
    if (low == nullptr || high == nullptr) return joined(builder_, halves.first, halves.second);
    return builder_.CreateVectorSplat(cast<VectorType>(halves.first->getType())->getElementCount(),
                                      joined(builder_, low, high));
  }

  void stand_in_for(Halves halves, Instruction* whole) {
    for (unsigned index = 0; Value* half : {halves.first, halves.second}) {
      build_after({whole, whole});
      Value* part = dword_of(builder_, whole, index++);
      half->replaceUsesWithIf(part, [&](Use& use) { return dominators_.dominates(part, use); });
    }
  }

  // Something uses both, so one of them dominates the other.
  void build_after(Halves halves) {
    auto* first = dyn_cast<Instruction>(halves.first);
    auto* last = dyn_cast<Instruction>(halves.second);
    if (last == nullptr || (first != nullptr && dominators_.dominates(last, first))) last = first;
    if (last == nullptr) return;
    if (const auto after = last->getInsertionPointAfterDef()) builder_.SetInsertPoint(*after);
  }

  Function& function_;
  const DominatorTree& dominators_;
  Builder builder_;
  DenseMap<Halves, Value*> wholes_;
  std::vector<std::pair<Instruction*, Halves>> merges_;
};

}  // namespace

PreservedAnalyses KeepPairsWhole::run(Function& function, FunctionAnalysisManager& analyses) {
  Joiner(function, analyses.getResult<DominatorTreeAnalysis>(function)).run();
  return PreservedAnalyses::none();
}

}  // namespace wavekiln::emu::jit
