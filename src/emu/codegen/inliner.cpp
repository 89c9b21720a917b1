#include "emu/codegen/inliner.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/Demangle/Demangle.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/IntrinsicInst.h>

#include "emu/codegen/semantic_library.h"
#include "support/text.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

bool is_host_type(Type* type) {
  if (auto* pair = dyn_cast<StructType>(type)) return all_of(pair->elements(), is_host_type);
  return (type->isIntegerTy() || type->isFloatingPointTy()) && type->getPrimitiveSizeInBits() <= 64;
}

// Of those on floats, the others may be calls of the math library.
bool is_vectorisable(const IntrinsicInst& call) {
  if (llvm::isa<WithOverflowInst>(call) || is_float_arithmetic(call)) return true;
  const Intrinsic::ID id = call.getIntrinsicID();
  if (id == Intrinsic::fabs || id == Intrinsic::copysign) return true;
  return isTriviallyVectorizable(id) && !call.getType()->isFloatingPointTy();
}

bool is_vectorisable(const Instruction& instruction) {
  if (!is_host_type(instruction.getType())) return false;
  for (const Value* operand : instruction.operands()) {
    if (!llvm::isa<Function>(operand) && !is_host_type(operand->getType())) return false;
  }
  if (const auto* call = dyn_cast<IntrinsicInst>(&instruction)) return is_vectorisable(*call);
  return llvm::isa<BinaryOperator, UnaryOperator, CastInst, CmpInst, SelectInst, FreezeInst,
                   ExtractValueInst>(instruction) &&
         isSafeToSpeculativelyExecute(&instruction);
}

}  // namespace

Value* copy_with(Builder& builder, Instruction& original, Type* type, ArrayRef<Value*> operands) {
  if (auto* call = dyn_cast<IntrinsicInst>(&original))
    return builder.CreateIntrinsic(type, call->getIntrinsicID(), operands);
  if (auto* cast = dyn_cast<CastInst>(&original))
    return builder.CreateCast(cast->getOpcode(), operands[0], type);
  if (auto* comparison = dyn_cast<CmpInst>(&original))
    return builder.CreateCmp(comparison->getPredicate(), operands[0], operands[1]);
  if (auto* member = dyn_cast<ExtractValueInst>(&original))
    return builder.CreateExtractValue(operands[0], member->getIndices());
  if (llvm::isa<SelectInst>(original))
    return builder.CreateSelect(operands[0], operands[1], operands[2]);
  if (llvm::isa<FreezeInst>(original)) return builder.CreateFreeze(operands[0]);
  return builder.CreateNAryOp(original.getOpcode(), operands);
}

// One call. Each block gets a *predicate*, which says in which lanes it would run.
class Inliner::Copy {
 public:
  Copy(Inliner& inliner, Function& function) : inliner_(inliner), function_(function) {}

  Result<Value*> run(ArrayRef<Value*> arguments) {
    for (auto [parameter, argument] : zip_equal(function_.args(), arguments)) {
      if (parameter.use_empty()) continue;
      copies_[&parameter] = inliner_.builder_for(argument).CreateZExtOrTrunc(
          argument, argument->getType()->getWithNewType(parameter.getType()));
    }
    predicates_[&function_.getEntryBlock()] = inliner_.once_.getTrue();
    for (BasicBlock* block : ReversePostOrderTraversal(&function_)) {
      done_.insert(block);
      if (any_of(successors(block), [&](BasicBlock* next) { return done_.contains(next); }))
        return refused("has a loop");
      if (!copy_block(*block) && block->isEntryBlock()) return refused("cannot be vectorised");
    }
    return result_;
  }

 private:
  using Edge = std::pair<const BasicBlock*, const BasicBlock*>;

  [[nodiscard]] Diagnostic refused(std::string_view reason) const {
    return refusal(cat(demangle(function_.getName()), ' ', reason));
  }

  // What could not be copied is used only in lanes that are in doubt.
  Value* copy_of(Value* original) {
    if (llvm::isa<Constant>(original)) return original;
    Value* copy = copies_.lookup(original);
    return copy != nullptr ? copy : Constant::getNullValue(original->getType());
  }

  Value* select(Value* condition, Value* if_true, Value* if_false) {
    SmallVector<Value*, 3> operands{condition, if_true, if_false};
    Builder& builder = level(operands);
    return builder.CreateSelect(operands[0], operands[1], operands[2]);
  }

  // Makes vectors of all the operands if one is.
  Builder& level(MutableArrayRef<Value*> operands) {
    if (none_of(operands, is_wide)) return inliner_.once_;
    for (Value*& operand : operands) operand = inliner_.in_all_lanes(operand);
    return inliner_.each_;
  }

  bool copy_block(BasicBlock& block) {
    Value* predicate = predicates_[&block];
    bool is_whole = true;
    for (Instruction& instruction : block) {
      if (instruction.isTerminator()) {
        follow(instruction, predicate);
      } else if (auto* phi = dyn_cast<PHINode>(&instruction); phi && is_host_type(phi->getType())) {
        copies_[phi] = merge(*phi);
      } else if (is_vectorisable(instruction)) {
        Value* copy = copies_[&instruction] = copy_instruction(instruction);
        if (is_float_arithmetic(instruction)) inliner_.float_results_.insert(copy);
      } else if (!llvm::isa<AssumeInst>(instruction)) {
        is_whole = false;
      }
    }
    if (!is_whole) inliner_.doubt(predicate);
    return is_whole;
  }

  Value* merge(PHINode& phi) {
    Value* merged = copy_of(phi.getIncomingValue(0));
    for (unsigned index = 1; index < phi.getNumIncomingValues(); ++index) {
      merged = select(edges_[{phi.getIncomingBlock(index), phi.getParent()}],
                      copy_of(phi.getIncomingValue(index)), merged);
    }
    return merged;
  }

  // Selects, and not ANDs, since a condition may be poison in lanes that do not get to it.
  void follow(Instruction& terminator, Value* predicate) {
    Value* never = inliner_.once_.getFalse();
    const auto go = [&](BasicBlock* to, Value* lanes) {
      for (Value** known : {&edges_[{terminator.getParent(), to}], &predicates_[to]})
        *known = *known != nullptr ? select(*known, inliner_.once_.getTrue(), lanes) : lanes;
    };
    const auto go_if = [&](Value* condition, BasicBlock* to) {
      go(to, select(predicate, condition, never));
      predicate = select(predicate, inliner_.builder_for(condition).CreateNot(condition), never);
    };

    if (auto* exit = dyn_cast<ReturnInst>(&terminator)) {
      Value* value = copy_of(exit->getReturnValue());
      result_ = result_ != nullptr ? select(predicate, value, result_) : value;
    } else if (auto* branch = dyn_cast<BranchInst>(&terminator)) {
      if (branch->isConditional()) go_if(copy_of(branch->getCondition()), branch->getSuccessor(0));
      go(branch->getSuccessor(branch->isConditional() ? 1 : 0), predicate);
    } else if (auto* choice = dyn_cast<SwitchInst>(&terminator)) {
      for (const auto& one : choice->cases()) {
        std::array<Value*, 2> sides{copy_of(choice->getCondition()), one.getCaseValue()};
        Builder& builder = level(sides);
        go_if(builder.CreateICmpEQ(sides[0], sides[1]), one.getCaseSuccessor());
      }
      go(choice->getDefaultDest(), predicate);
    }
  }

  // Its promises need not hold outside its predicate.
  Value* copy_instruction(Instruction& original) {
    auto* call = dyn_cast<IntrinsicInst>(&original);
    SmallVector<Value*, 3> operands;
    for (Value* operand : call != nullptr ? call->args() : original.operands())
      operands.push_back(copy_of(operand));
    Builder& builder = level(operands);
    Type* type = original.getType();
    if (is_wide(operands[0])) type = toVectorizedTy(type, ElementCount::getFixed(inliner_.lanes_));

    if (call != nullptr) {
      for (auto [index, operand] : enumerate(operands)) {
        if (isVectorIntrinsicWithScalarOpAtArg(call->getIntrinsicID(), index, nullptr))
          operand = call->getArgOperand(index);
      }
    }
    return copy_with(builder, original, type, operands);
  }

  Inliner& inliner_;
  Function& function_;
  DenseMap<const Value*, Value*> copies_;
  DenseMap<const BasicBlock*, Value*> predicates_;
  DenseMap<Edge, Value*> edges_;
  SmallPtrSet<const BasicBlock*, 16> done_;
  Value* result_ = nullptr;
};

Result<Value*> Inliner::call(Function& function, ArrayRef<Value*> arguments) {
  return Copy(*this, function).run(arguments);
}

Value* Inliner::in_all_lanes(Value* value) {
  if (is_wide(value)) return value;
  Value*& splat = splats_[value];
  if (splat == nullptr) splat = once_.CreateVectorSplat(lanes_, value);
  return splat;
}

Builder& Inliner::builder_for(ArrayRef<Value*> operands) {
  return any_of(operands, is_wide) ? each_ : once_;
}

void Inliner::doubt(Value* lanes) {
  const auto* constant = dyn_cast<Constant>(lanes);
  if (constant == nullptr || !constant->isNullValue()) doubts_.push_back(lanes);
}

std::vector<Value*> Inliner::doubts(const Value* active, LookAt place) {
  std::vector<Value*> found = doubts_;
  for (const auto& [number, choices] :
       floats_to_watch(float_results_.getArrayRef(), place, active)) {
    // Each comes right after what it looks at, so that this need not be kept for it.
    const auto after = [&](Value* last, auto make) -> Value* {
      Builder& builder = builder_for(last);
      const IRBuilderBase::InsertPointGuard guard(builder);
      if (auto* made = dyn_cast<Instruction>(last);
          made != nullptr && made->getNextNode() != nullptr)
        builder.SetInsertPoint(made->getNextNode());
      return make(builder);
    };
    Value* lanes =
        after(number, [&](Builder& builder) { return builder.CreateFCmpUNO(number, number); });
    for (Use* choice : choices) {
      auto* select = cast<SelectInst>(choice->getUser());
      lanes = after(select, [&](Builder& builder) {
        Value* none = Constant::getNullValue(lanes->getType());
        const bool is_first = choice == &select->getOperandUse(1);
        return builder.CreateSelect(select->getCondition(), is_first ? lanes : none,
                                    is_first ? none : lanes);
      });
    }
    found.push_back(lanes);
  }
  return found;
}

}  // namespace wavekiln::emu::jit
