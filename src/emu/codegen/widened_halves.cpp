#include "emu/codegen/widened_halves.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

bool has_lanes_of(const Value* value, unsigned bits) {
  return value->getType()->isVectorTy() && value->getType()->isIntOrIntVectorTy(bits);
}

class Widener {
 public:
  explicit Widener(LLVMContext& context) : builder_(context) {}

  // Null unless it makes dwords or flags of halves.
  Value* replacement_for(Instruction& user) {
    if (!llvm::isa<ZExtInst, SExtInst, ICmpInst>(user) || !has_lanes_of(user.getOperand(0), 16))
      return nullptr;
    builder_.SetInsertPoint(&user);
    if (auto* test = dyn_cast<ICmpInst>(&user)) {
      Value* a = extended(test->getOperand(0), test->isSigned());
      return builder_.CreateICmp(test->getPredicate(), a,
                                 extended(test->getOperand(1), test->isSigned()));
    }
    return has_lanes_of(&user, 32) ? extended(user.getOperand(0), llvm::isa<SExtInst>(user))
                                   : nullptr;
  }

 private:
  Value* extended(Value* halves, bool is_signed) {
    Value* dwords = widened(halves);
    return is_signed ? builder_.CreateAShr(builder_.CreateShl(dwords, 16), 16)
                     : builder_.CreateAnd(dwords, UINT16_MAX);
  }

  // Their high bits may be anything.
  Value* widened(Value* halves) {
    Type* dwords = halves->getType()->getWithNewBitWidth(32);
    auto* made = dyn_cast<Instruction>(halves);
    if (made == nullptr) return builder_.CreateZExt(halves, dwords);
    if (Value* known = widened_.lookup(made)) return known;
    const IRBuilderBase::InsertPointGuard guard(builder_);
    if (const auto after = made->getInsertionPointAfterDef()) builder_.SetInsertPoint(*after);
    Value* wide = on_dwords(*made, cast<VectorType>(dwords));
    return widened_[made] = wide;
  }

  Value* on_dwords(Instruction& made, VectorType* dwords) {
    if (Value* scalar = getSplatValue(&made)) {
      return builder_.CreateVectorSplat(dwords->getElementCount(),
                                        builder_.CreateZExt(scalar, dwords->getScalarType()));
    }
    const auto apply = [&](Value* first) {
      Value* second =
          made.isShift() ? extended(made.getOperand(1), false) : widened(made.getOperand(1));
      return builder_.CreateBinOp(cast<BinaryOperator>(made).getOpcode(), first, second);
    };
    switch (made.getOpcode()) {
      case Instruction::Trunc: return builder_.CreateTrunc(made.getOperand(0), dwords);
      case Instruction::Add:
      case Instruction::Sub:
      case Instruction::Mul:
      case Instruction::And:
      case Instruction::Or:
      case Instruction::Xor:
      case Instruction::Shl: return apply(widened(made.getOperand(0)));
      case Instruction::LShr: return apply(extended(made.getOperand(0), false));
      case Instruction::AShr: return apply(extended(made.getOperand(0), true));
      case Instruction::Select: {
        Value* if_true = widened(made.getOperand(1));
        return builder_.CreateSelect(made.getOperand(0), if_true, widened(made.getOperand(2)));
      }
      default: return builder_.CreateZExt(&made, dwords);
    }
  }

  IRBuilder<> builder_;
  DenseMap<Instruction*, Value*> widened_;
};

}  // namespace

void widen_halves(Function& function) {
  Widener widener(function.getContext());
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction* original : to_vector(make_pointer_range(instructions(function)))) {
    if (Value* replacement = widener.replacement_for(*original)) {
      original->replaceAllUsesWith(replacement);
      replaced.emplace_back(original);
    }
  }
  RecursivelyDeleteTriviallyDeadInstructions(replaced);
}

}  // namespace wavekiln::emu::jit
