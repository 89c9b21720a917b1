#include "emu/codegen/packed_masks.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsX86.h>
#include <llvm/IR/PatternMatch.h>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;
using namespace PatternMatch;

// Packing commutes with all that treats each bit by itself.
class MaskPacker {
 public:
  explicit MaskPacker(Instruction& lanes) : lanes_(lanes), builder_(lanes.getContext()) {}

  // The group's bits of a number whose lowest bit is that lane's. They are there wherever it is.
  Value* packed(Value* bits, unsigned first_lane) {
    if (Value* known = known_.lookup({bits, first_lane})) return known;
    const IRBuilderBase::InsertPointGuard guard(builder_);
    if (auto* phi = dyn_cast<PHINode>(bits)) return merged(*phi, first_lane);
    // What is added for its operands comes before this place.
    auto* made = dyn_cast<Instruction>(bits);
    builder_.SetInsertPoint((made != nullptr ? made : &lanes_)->getNextNode());
    Value* result = from_operands(bits, first_lane);
    // A loop may have led back here.
    return known_.try_emplace({bits, first_lane}, result).first->second;
  }

 private:
  Value* merged(PHINode& phi, unsigned first_lane) {
    builder_.SetInsertPoint(&phi);
    PHINode* result = builder_.CreatePHI(type(), phi.getNumIncomingValues());
    known_[{&phi, first_lane}] = result;
    for (BasicBlock* from : phi.blocks())
      result->addIncoming(packed(phi.getIncomingValueForBlock(from), first_lane), from);
    return result;
  }

  Value* from_operands(Value* bits, unsigned first_lane) {
    const auto only_own = [&](Value* whole) {
      return builder_.CreateAnd(packed(whole, 0),
                                packed(Constant::getAllOnesValue(bits->getType()), first_lane));
    };
    const unsigned width = bits->getType()->getIntegerBitWidth();
    Value* a = nullptr;
    Value* b = nullptr;
    if (match(bits, m_Zero())) return Constant::getNullValue(type());
    if (match(bits, m_BitwiseLogic(m_Value(a), m_Value(b)))) {
      return builder_.CreateBinOp(cast<BinaryOperator>(bits)->getOpcode(), packed(a, first_lane),
                                  packed(b, first_lane));
    }
    if (match(bits, m_ZExt(m_Value(a)))) return packed(a, first_lane);
    if (first_lane == 0 && width == 64 && match(bits, m_Shl(m_Value(a), m_SpecificInt(32))))
      return packed(a, 32);
    if (first_lane == 0 && match(bits, m_Trunc(m_Value(a)))) return only_own(a);
    if (first_lane == 32 && width == 32 &&
        match(bits, m_Trunc(m_LShr(m_Value(a), m_SpecificInt(32)))))
      return only_own(a);
    if (first_lane == 0 &&
        match(bits, m_Intrinsic<Intrinsic::x86_bmi_pdep_64>(m_Value(a), m_Specific(&lanes_)))) {
      return builder_.CreateAnd(builder_.CreateTrunc(a, type()),
                                packed(Constant::getAllOnesValue(a->getType()), 0));
    }
    Value* mask =
        builder_.CreateShl(builder_.CreateZExtOrTrunc(bits, lanes_.getType()), first_lane);
    return builder_.CreateTrunc(
        builder_.CreateIntrinsic(Intrinsic::x86_bmi_pext_64, {mask, &lanes_}), type());
  }

  Type* type() { return builder_.getIntNTy(NarrowGroup::size); }

  Instruction& lanes_;
  // It must not simplify, since it would then draw conclusions from unfinished PHIs.
  IRBuilder<> builder_;
  DenseMap<std::pair<Value*, unsigned>, Value*> known_;
};

}  // namespace

PreservedAnalyses KeepMasksPacked::run(Function& function, FunctionAnalysisManager& /*analyses*/) {
  std::vector<Instruction*> packings;
  for (Instruction& instruction : instructions(function)) {
    if (match(&instruction, m_Intrinsic<Intrinsic::x86_bmi_pext_64>()))
      packings.push_back(&instruction);
  }
  if (packings.empty()) return PreservedAnalyses::all();
  // All are by the group's lanes, which the code loads first.
  MaskPacker packer(*cast<Instruction>(packings.front()->getOperand(1)));
  for (Instruction* packing : packings) {
    Value* bits = packer.packed(packing->getOperand(0), 0);
    packing->replaceAllUsesWith(IRBuilder<>(packing).CreateZExt(bits, packing->getType()));
  }
  return PreservedAnalyses::none();
}

}  // namespace wavekiln::emu::jit
