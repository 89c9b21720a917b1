#include "emu/codegen/fit_to_avx2.h"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/CFG.h>
#include <llvm/IR/InstVisitor.h>
#include <llvm/IR/PatternMatch.h>

#include "emu/codegen/masks.h"
#include "emu/codegen/wide_integers.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;
using Forms = PieceTable::Forms;

bool has_strands(const Value* value) {
  const auto* type = dyn_cast<FixedVectorType>(value->getType());
  return type != nullptr && type->getNumElements() % strand_lanes == 0 &&
         (bits_in(value) <= 32 || bits_in(value) == 64);
}

// Whether all that matters of it is whether it is zero.
bool is_only_tested(const Value& bits, SmallPtrSet<const Value*, 4> seen = {}) {
  return !seen.insert(&bits).second || all_of(bits.users(), [&](const User* user) {
    using namespace PatternMatch;
    if (match(user, m_Or(m_Value(), m_Value())) || llvm::isa<PHINode>(user))
      return is_only_tested(*user, seen);
    const auto* test = dyn_cast<ICmpInst>(user);
    return test != nullptr && test->isEquality() && match(test->getOperand(1), m_Zero());
  });
}

// Each visit says whether it has replaced the instruction. One that stays gets whole operands.
class Fitter : public InstVisitor<Fitter, bool> {
 public:
  explicit Fitter(Function& function)
      : function_(function),
        builder_(function.getContext(), InstSimplifyFolder(function.getDataLayout())),
        table_(builder_) {}

  void run() {
    std::vector<Instruction*> originals;
    for (BasicBlock* block : ReversePostOrderTraversal(&function_))
      append_range(originals, make_pointer_range(*block));
    std::vector<Instruction*> replaced;
    std::vector<PHINode*> wide_phis;
    for (Instruction* original : originals) {
      if (llvm::isa<PHINode>(original) && has_strands(original) && bits_in(original) == 64)
        wide_phis.push_back(cut_into_quads(cast<PHINode>(*original)));
    }
    for (Instruction* original : originals) {
      if (llvm::isa<PHINode>(original)) continue;
      builder_.SetInsertPoint(original);
      if (visit(original)) {
        replaced.push_back(original);
      } else {
        for (Use& operand : original->operands()) operand = table_.whole(operand);
      }
    }
    for (Instruction* original : originals) {
      if (auto* phi = dyn_cast<PHINode>(original)) {
        for (Use& incoming : phi->incoming_values()) {
          builder_.SetInsertPoint(phi->getIncomingBlock(incoming)->getTerminator());
          if (table_.is_replaced(phi)) {
            for (const auto [own, given] : zip_equal(table_.quads(phi), table_.quads(incoming)))
              cast<PHINode>(own)->addIncoming(given, builder_.GetInsertBlock());
          } else {
            incoming = table_.whole(incoming);
          }
        }
      }
    }
    for (PHINode* phi : wide_phis) phi->dropAllReferences();
    for (Instruction* original : reverse(replaced)) original->eraseFromParent();
    for (PHINode* phi : wide_phis) phi->eraseFromParent();
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): how InstVisitor is extended.
  static bool visitInstruction(Instruction& /*other*/) { return false; }

  bool visitLoadInst(LoadInst& load) {
    if (!has_strands(&load) || bits_in(&load) != 32) return false;
    Pieces strands;
    for (unsigned strand = 0; strand < strand_count(&load); ++strand)
      strands.push_back(builder_.CreateAlignedLoad(strand_type(&load), strand_at(load, strand),
                                                   std::min(load.getAlign(), Align(32))));
    return give(load, {strands});
  }

  bool visitStoreInst(StoreInst& store) {
    Value* stored = store.getValueOperand();
    if (!has_strands(stored) || bits_in(stored) != 32) return false;
    for (const auto [strand, piece] : enumerate(table_.low(stored)))
      builder_.CreateAlignedStore(piece, strand_at(store, strand),
                                  std::min(store.getAlign(), Align(32)), store.isVolatile());
    return true;
  }

  bool visitShuffleVectorInst(ShuffleVectorInst& shuffle) {
    Value* scalar = getSplatValue(&shuffle);
    if (scalar == nullptr || !has_strands(&shuffle)) return false;
    const unsigned strands = strand_count(&shuffle);
    const auto repeated = [&](Value* value, unsigned lanes = strand_lanes) {
      return Pieces(strands * strand_lanes / lanes, builder_.CreateVectorSplat(lanes, value));
    };
    Type* dword = builder_.getInt32Ty();
    if (bits_in(scalar) == 1) {
      return give(shuffle, {repeated(builder_.CreateSExt(scalar, dword)),
                            {},
                            repeated(builder_.CreateSExt(scalar, builder_.getInt64Ty()), 4)});
    }
    if (bits_in(scalar) < 64) return give(shuffle, {repeated(scalar)});
    Value* bits = builder_.CreateBitCast(scalar, builder_.getInt64Ty());
    return give(shuffle, {repeated(builder_.CreateTrunc(bits, dword)),
                          repeated(builder_.CreateTrunc(builder_.CreateLShr(bits, 32), dword)),
                          repeated(bits, 4)});
  }

  bool visitFreezeInst(FreezeInst& freeze) {
    return has_strands(&freeze) && bits_in(&freeze) == 1 ? give_as_it_is(freeze)
                                                         : elementwise(freeze);
  }
  bool visitUnaryOperator(UnaryOperator& operation) { return elementwise(operation); }
  bool visitIntrinsicInst(IntrinsicInst& call) {
    return isTriviallyVectorizable(call.getIntrinsicID()) && elementwise(call);
  }

  bool visitBinaryOperator(BinaryOperator& operation) {
    if (!has_strands(&operation)) return false;
    Value* a = operation.getOperand(0);
    Value* b = operation.getOperand(1);
    if (bits_in(a) == 1)
      return operation.isBitwiseLogicOp() && combine_masks(operation, operation.getOpcode(), a, b);
    if (!a->getType()->isIntOrIntVectorTy(64)) return elementwise(operation);
    if (operation.getOpcode() == Instruction::Mul) {
      const Pieces quads = product_of_dwords(builder_, table_, a, b);
      if (!quads.empty()) return give(operation, {.quads = quads});
    }
    const APInt* places = nullptr;
    if (operation.isShift() && match(b, PatternMatch::m_APInt(places)) && places->ult(64) &&
        (table_.has_dwords(a) || places->uge(32) || operation.getOpcode() == Instruction::AShr))
      return give(operation,
                  shifted(builder_, table_, operation.getOpcode(), a, places->getZExtValue()));
    if (prefers_quads({a, b})) return elementwise(operation);
    if (operation.isBitwiseLogicOp()) {
      const auto apply = [&](Value* x, Value* y) {
        return builder_.CreateBinOp(operation.getOpcode(), x, y);
      };
      return give(operation, {each(apply, table_.low(a), table_.low(b)),
                              each(apply, table_.high(a), table_.high(b))});
    }
    const bool is_sum = is_contained({Instruction::Add, Instruction::Sub}, operation.getOpcode());
    return is_sum && table_.has_dwords(a) && table_.has_dwords(b)
               ? give(operation, summed(builder_, table_, operation.getOpcode(), a, b))
               : elementwise(operation);
  }

  bool visitCmpInst(CmpInst& comparison) {
    Value* a = comparison.getOperand(0);
    Value* b = comparison.getOperand(1);
    if (!has_strands(a) || bits_in(a) == 1) return false;
    const CmpInst::Predicate predicate = comparison.getPredicate();
    const auto compare = [&](Value* x, Value* y) { return mask_where(builder_, predicate, x, y); };
    if (a->getType()->getScalarType()->isHalfTy())
      return give(comparison, {each(compare, as_singles(a), as_singles(b))});
    if (bits_in(a) < 64) return give(comparison, {each(compare, table_.low(a), table_.low(b))});
    if (comparison.isFPPredicate() || !table_.has_dwords(a) || !table_.has_dwords(b))
      return give(comparison, {.quads = each(compare, typed_quads(a), typed_quads(b))});
    return give(comparison, {compared(builder_, table_, predicate, a, b)});
  }

  bool visitSelectInst(SelectInst& select) {
    Value* condition = select.getCondition();
    Value* a = select.getTrueValue();
    Value* b = select.getFalseValue();
    if (!has_strands(&select)) return false;
    const bool is_in_quads = bits_in(a) == 64
                                 ? a->getType()->isFPOrFPVectorTy() || prefers_quads({a, b})
                                 : bits_in(a) == 1 && prefers_quads({a, b});
    const auto pieces_of = [&](Value* it) {
      return is_in_quads ? typed_quads(it) : table_.low(it);
    };
    const auto give_pieces = [&](const Pieces& pieces) {
      return give(select, is_in_quads ? Forms{.quads = as_quads(pieces)} : Forms{pieces});
    };
    // This is a minimum or a maximum, for which the host has an instruction.
    if (auto* test = dyn_cast<FCmpInst>(condition);
        test != nullptr && is_contained(test->operands(), a) && is_contained(test->operands(), b)) {
      const auto pick = [&](Value* x, Value* y, Value* first, Value* second) {
        return builder_.CreateSelect(builder_.CreateFCmp(test->getPredicate(), x, y), first,
                                     second);
      };
      return give_pieces(each(pick, pieces_of(test->getOperand(0)), pieces_of(test->getOperand(1)),
                              pieces_of(a), pieces_of(b)));
    }

    const Pieces masks = masks_of(condition, pieces_of(a).size(), is_in_quads);
    const auto choose = [&](Value* mask, Value* x, Value* y) {
      return chosen(builder_, mask, x, y);
    };
    const Pieces pieces = each(choose, masks, pieces_of(a), pieces_of(b));
    if (is_in_quads || bits_in(a) < 64) return give_pieces(pieces);
    return give(select, {pieces, each(choose, masks, table_.high(a), table_.high(b))});
  }

  bool visitBitCastInst(BitCastInst& cast) {
    Value* from = cast.getOperand(0);
    if (has_strands(&cast) && bits_in(&cast) == 1 && from->getType()->isIntegerTy())
      return give(cast, {masks_from_bits(builder_, from)});
    if (!has_strands(from)) return false;
    if (bits_in(from) == 1) {
      Pieces masks = table_.low(from);
      while (masks.size() > 1 && cast.getType()->isIntegerTy() && is_only_tested(cast)) {
        Value* last = masks.pop_back_val();
        masks[0] = builder_.CreateOr(fenced(builder_, masks[0]), fenced(builder_, last));
      }
      Type* bits = builder_.getIntNTy(strand_count(from) * strand_lanes);
      cast.replaceAllUsesWith(
          builder_.CreateBitCast(bits_from_masks(builder_, masks, bits), cast.getType()));
      return true;
    }
    if (!has_strands(&cast) || bits_in(from) != bits_in(&cast)) return false;
    return bits_in(from) == 64 ? give_as_it_is(cast) : elementwise(cast);
  }

  bool visitCastInst(CastInst& cast) {
    Value* from = cast.getOperand(0);
    if (!has_strands(&cast) || !has_strands(from)) return false;
    if (llvm::isa<ZExtInst, SExtInst>(cast)) return give(cast, extended(cast));
    if (llvm::isa<TruncInst>(cast)) {
      const auto cut = [&](Value* strand) {
        if (bits_in(&cast) > 1)
          return builder_.CreateTrunc(opaque(builder_, strand), strand_type(&cast));
        return builder_.CreateAShr(builder_.CreateShl(builder_.CreateZExt(strand, dwords()), 31),
                                   31);
      };
      return give(cast, {each(cut, table_.low(from))});
    }
    if (bits_in(from) == 1 || bits_in(&cast) == 1) return false;
    if ((bits_in(from) == 64) == (bits_in(&cast) == 64)) return elementwise(cast);
    const auto convert = [&](Value* four) {
      return builder_.CreateCast(cast.getOpcode(), four,
                                 FixedVectorType::get(cast.getType()->getScalarType(), 4));
    };
    if (bits_in(from) == 64)
      return give(cast, {table_.in_strands(each(convert, typed_quads(from)))});
    return give(cast, {.quads = as_quads(each(convert, table_.in_fours(table_.low(from))))});
  }
  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

 private:
  bool give(Instruction& original, Forms forms) {
    table_.replace(&original, std::move(forms));
    return true;
  }

  // The new ones get their operands last.
  PHINode* cut_into_quads(PHINode& phi) {
    builder_.SetInsertPoint(&phi);
    Pieces quads(std::size_t{2} * strand_count(&phi));
    for (Value*& quad : quads)
      quad = builder_.CreatePHI(FixedVectorType::get(builder_.getInt64Ty(), 4), 2);
    give(phi, {.quads = quads});
    return &phi;
  }

  // With the pieces of its operand.
  bool give_as_it_is(Instruction& original) {
    Value* from = original.getOperand(0);
    Forms forms;
    if (table_.has_quads(from)) forms.quads = table_.quads(from);
    if (table_.has_dwords(from) || forms.quads.empty())
      forms = {table_.low(from), table_.high(from), forms.quads};
    return give(original, std::move(forms));
  }

  // A copy of the instruction for each piece.
  bool elementwise(Instruction& original) {
    const auto is_alike = [&](const Value* operand) {
      return !operand->getType()->isVectorTy() ||
             (bits_in(operand) > 1 && (bits_in(operand) == 64) == (bits_in(&original) == 64));
    };
    if (!has_strands(&original) || bits_in(&original) == 1 ||
        !all_of(original.operands(), is_alike))
      return false;
    const bool is_wide = bits_in(&original) == 64;
    Type* type = FixedVectorType::get(original.getType()->getScalarType(), is_wide ? 4 : 8);
    auto* call = dyn_cast<IntrinsicInst>(&original);
    Pieces results;
    for (unsigned piece = 0; piece < strand_count(&original) * (is_wide ? 2 : 1); ++piece) {
      SmallVector<Value*, 3> operands;
      for (Value* operand : call != nullptr ? call->args() : original.operands()) {
        operands.push_back(!operand->getType()->isVectorTy() ? operand
                           : is_wide ? typed(table_.quads(operand)[piece], operand)
                                     : table_.low(operand)[piece]);
      }
      results.push_back(copy_with(builder_, original, type, operands));
    }
    return give(original, is_wide ? Forms{.quads = as_quads(results)} : Forms{results});
  }

  // All are at hand as quads, and some are not as dwords.
  bool prefers_quads(ArrayRef<Value*> vectors) const {
    return all_of(vectors, [&](Value* it) { return table_.has_quads(it); }) &&
           !all_of(vectors, [&](Value* it) { return table_.has_dwords(it); });
  }

  bool combine_masks(Instruction& original, Instruction::BinaryOps opcode, Value* a, Value* b) {
    const auto apply = [&](Value* x, Value* y) { return combined(builder_, opcode, x, y); };
    return give(original, prefers_quads({a, b})
                              ? Forms{.quads = each(apply, table_.quads(a), table_.quads(b))}
                              : Forms{each(apply, table_.low(a), table_.low(b))});
  }

  Pieces masks_of(Value* condition, std::size_t count, bool is_in_quads) {
    if (condition->getType()->isVectorTy())
      return is_in_quads ? table_.quads(condition) : table_.low(condition);
    const IRBuilderBase::InsertPointGuard guard(builder_);
    if (auto* made = dyn_cast<Instruction>(condition)) {
      if (const auto after = made->getInsertionPointAfterDef()) builder_.SetInsertPoint(*after);
    }
    Value* mask = builder_.CreateSExt(condition, builder_.getIntNTy(is_in_quads ? 64 : 32));
    return Pieces(count, builder_.CreateVectorSplat(is_in_quads ? 4 : strand_lanes, mask));
  }

  Forms extended(CastInst& cast) {
    Value* from = cast.getOperand(0);
    const bool is_signed = llvm::isa<SExtInst>(cast);
    Type* type = bits_in(&cast) == 64 ? dwords() : strand_type(&cast);
    const auto extend = [&](Value* strand) {
      if (bits_in(from) == 1 && !is_signed) strand = builder_.CreateNeg(fenced(builder_, strand));
      return builder_.CreateIntCast(strand, type, is_signed);
    };
    const auto filling = [&](Value* low) -> Value* {
      return is_signed ? builder_.CreateAShr(low, 31) : Constant::getNullValue(type);
    };
    const Pieces low = each(extend, table_.low(from));
    return {low, bits_in(&cast) == 64 ? each(filling, low) : Pieces()};
  }

  // LLVM would compare halves into a mask of halves.
  Pieces as_singles(Value* halves) {
    Type* singles = FixedVectorType::get(builder_.getFloatTy(), strand_lanes);
    return each(
        [&](Value* strand) { return opaque(builder_, builder_.CreateFPExt(strand, singles)); },
        table_.low(halves));
  }

  Type* dwords() { return FixedVectorType::get(builder_.getInt32Ty(), strand_lanes); }
  static Type* strand_type(const Value* vector) {
    return FixedVectorType::get(vector->getType()->getScalarType(), strand_lanes);
  }
  static unsigned strand_count(const Value* vector) {
    return cast<FixedVectorType>(vector->getType())->getNumElements() / strand_lanes;
  }
  Value* strand_at(Instruction& access, u64 strand) {
    return builder_.CreatePtrAdd(getLoadStorePointerOperand(&access),
                                 builder_.getInt64(strand * strand_lanes * sizeof(u32)));
  }
  // With the elements of the vector that it is from.
  Value* typed(Value* quad, const Value* vector) {
    Type* element = vector->getType()->getScalarType();
    return element->isDoubleTy() ? builder_.CreateBitCast(quad, FixedVectorType::get(element, 4))
                                 : quad;
  }
  Pieces typed_quads(Value* vector) {
    return each([&](Value* quad) { return typed(quad, vector); }, table_.quads(vector));
  }
  Pieces as_quads(const Pieces& pieces) {
    Type* quad = FixedVectorType::get(builder_.getInt64Ty(), 4);
    return each([&](Value* piece) { return builder_.CreateBitCast(piece, quad); }, pieces);
  }

  Function& function_;
  Builder builder_;
  PieceTable table_;
};

}  // namespace

void fit_to_avx2(Function& function) { Fitter(function).run(); }

}  // namespace wavekiln::emu::jit
