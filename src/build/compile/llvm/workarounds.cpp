#include "build/compile/llvm/workarounds.h"

#include <llvm/ADT/MapVector.h>
#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/IntrinsicsAMDGPU.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Passes/PassBuilder.h>
#include <llvm/Support/AMDGPUAddrSpace.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/TargetParser/TargetParser.h>

#include "build/compile/llvm/bank_changes.h"

namespace wavekiln {
namespace {

using namespace llvm;
using namespace llvm::PatternMatch;

// The same value, of which the back end knows nothing. It comes from assembly that is empty.
Value* fenced(Value* value, IRBuilder<>& builder) {
  Type* type = value->getType();
  if (auto* vector = dyn_cast<FixedVectorType>(type)) {
    Value* result = PoisonValue::get(type);
    for (unsigned index = 0; index < vector->getNumElements(); ++index) {
      Value* element = fenced(builder.CreateExtractElement(value, index), builder);
      result = builder.CreateInsertElement(result, element, index);
    }
    return result;
  }
  Type* bits = builder.getIntNTy(type->getScalarSizeInBits());
  Type* whole = builder.getIntNTy(alignTo(type->getScalarSizeInBits(), 32));
  Value* wide = builder.CreateBitCast(value, bits);
  // A result of 16 bits goes in as it is, since widening it may be the very fault.
  if (isa<Constant>(value) || !bits->isIntegerTy(16)) wide = builder.CreateZExt(wide, whole);
  FunctionType* signature = FunctionType::get(wide->getType(), {wide->getType()}, false);
  CallInst* hidden = builder.CreateCall(
      InlineAsm::get(signature, "", isa<Constant>(value) ? "=s,0" : "=v,0", false), {wide});
  hidden->setDoesNotAccessMemory();
  return builder.CreateBitCast(builder.CreateTrunc(hidden, bits), type);
}

void fence_operand(Instruction& user, unsigned index) {
  IRBuilder<> builder(&user);
  user.setOperand(index, fenced(user.getOperand(index), builder));
}

void fence_result(Instruction& instruction) {
  const SmallVector<Use*> uses(make_pointer_range(instruction.uses()));
  IRBuilder<> builder(instruction.getNextNode());
  Value* hidden = fenced(&instruction, builder);
  for (Use* use : uses) use->set(hidden);
}

bool has_element(const Value* value, auto pattern) {
  const auto* constant = dyn_cast<Constant>(value);
  const auto* vector = dyn_cast<FixedVectorType>(value->getType());
  if (constant == nullptr || vector == nullptr) return match(value, pattern);
  return any_of(seq(vector->getNumElements()), [&](unsigned index) {
    const Constant* element = constant->getAggregateElement(index);
    return element != nullptr && match(element, pattern);
  });
}

bool has_positive_zero(const Value* value) { return has_element(value, m_PosZeroFP()); }

// A vector of halves that is put together from a variable and -0 gets +0. Merging neighbouring
// stores makes such vectors too.
void keep_negative_zero(Instruction& instruction) {
  const auto* store = dyn_cast<StoreInst>(&instruction);
  if (store != nullptr ? store->getValueOperand()->getType()->getPrimitiveSizeInBits() != 16
                       : !isa<InsertElementInst, ShuffleVectorInst>(instruction))
    return;
  for (const unsigned side : {0, 1}) {
    if (has_element(instruction.getOperand(side), m_NegZeroFP())) fence_operand(instruction, side);
  }
}

// On GFX11, a 16-bit value that is the same in all lanes can be lost when it is put into half of a
// VGPR. That is done to make a vector, to merge stores, and to copy a sign. These are such uses.
SmallSetVector<Use*, 4> uniform_halves(Function& function, const UniformityInfo& lanes) {
  SmallSetVector<Use*, 4> found;
  const auto consider = [&](Use& use) {
    if (use->getType()->getPrimitiveSizeInBits() == 16 && !isa<Constant>(use) &&
        lanes.isUniform(use.get()))
      found.insert(&use);
  };
  for (Instruction& instruction : instructions(function)) {
    if (isa<StoreInst>(instruction)) consider(instruction.getOperandUse(0));
    if (lanes.isUniform(&instruction)) continue;
    if (match(&instruction, m_CopySign(m_Value(), m_Value()))) {
      for (Use& operand : cast<CallInst>(instruction).args()) consider(operand);
    }
    for (auto* insertion = dyn_cast<InsertElementInst>(&instruction); insertion != nullptr;
         insertion = dyn_cast<InsertElementInst>(insertion->getOperand(0)))
      consider(insertion->getOperandUse(1));
  }
  return found;
}

// A product that is narrowed to a half becomes a * b + 0, which turns -0 into +0.
void keep_sign_of_product(Instruction& instruction) {
  if (!isa<FPTruncInst>(instruction) || !instruction.getType()->getScalarType()->isHalfTy()) return;
  const auto* product = dyn_cast<BinaryOperator>(instruction.getOperand(0));
  if (product != nullptr && product->getOpcode() == Instruction::FMul &&
      !product->hasNoSignedZeros())
    fence_operand(instruction, 0);
}

// 0 - x is folded into its user as -x, which for x = 0 has the other sign.
void keep_sign_of_zero(Instruction& instruction) {
  if (!isa<FPMathOperator>(instruction) || instruction.hasNoSignedZeros()) return;
  if (instruction.getOpcode() == Instruction::FSub && has_positive_zero(instruction.getOperand(0)))
    fence_operand(instruction, 0);
  if (instruction.getOpcode() != Instruction::FAdd) return;
  for (const unsigned side : {0, 1}) {
    if (has_positive_zero(instruction.getOperand(side)) &&
        isa<UnaryOperator>(instruction.getOperand(1 - side)))
      fence_operand(instruction, side);
  }
}

// On GFX9 a clamp is taken to zero the high half of its register. It is then folded into an
// instruction such as v_fma_f16, which keeps that half.
void hide_clamped_half(Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  if (call == nullptr || !call->getType()->isHalfTy()) return;
  constexpr Intrinsic::ID clamps[] = {Intrinsic::minnum, Intrinsic::minimumnum, Intrinsic::maxnum,
                                      Intrinsic::maximumnum, Intrinsic::amdgcn_fmed3};
  const auto is_one = [](const Use& use) { return match(use.get(), m_FPOne()); };
  if (is_contained(clamps, call->getIntrinsicID()) && any_of(call->args(), is_one))
    fence_result(instruction);
}

// On GFX8, folding a constant shrinks the instruction to a form that has no clamp. Counting the
// zeros of 64 bits has such an addition, which is safe if its other operand is in a VGPR.
void hide_saturating_constant(Instruction& instruction) {
  if (instruction.getType()->getScalarSizeInBits() >= 64 &&
      match(&instruction,
            m_CombineOr(m_Intrinsic<Intrinsic::ctlz>(), m_Intrinsic<Intrinsic::cttz>())))
    return fence_operand(instruction, 0);
  const auto* call = dyn_cast<SaturatingInst>(&instruction);
  if (call == nullptr || call->isSigned() || call->getType()->getScalarSizeInBits() > 32) return;
  for (const unsigned side : {0, 1}) {
    if (isa<Constant>(instruction.getOperand(side))) fence_operand(instruction, side);
  }
}

// Whether the back end may take a carry or a borrow from an addition or a subtraction.
bool gives_carry(Instruction& instruction) {
  if (const auto* call = dyn_cast<BinaryOpIntrinsic>(&instruction))
    return !call->isSigned() && call->getBinaryOp() != Instruction::Mul;
  if (!is_contained({Instruction::Add, Instruction::Sub}, instruction.getOpcode())) return false;
  return any_of(instruction.users(), [&](const User* user) {
    return isa<ICmpInst>(user) && any_of(user->operand_values(), [&](const Value* compared) {
             return is_contained(instruction.operand_values(), compared) ||
                    (match(compared, m_Zero()) && match(instruction.getOperand(1), m_One()));
           });
  });
}

// (x + y) + 0 + carry becomes x + y + carry, which carries out where the first does not
// (llvm-project pull request 204362). The 0 is the high dword of a narrow operand.
void hide_inner_sum(Instruction& instruction) {
  if (!gives_carry(instruction)) return;
  const unsigned bits = instruction.getOperand(0)->getType()->getScalarSizeInBits();
  const auto is_narrow = [&](unsigned side) {
    const Value* value = instruction.getOperand(side);
    if (bits == 32) return match(value, m_ZExt(m_ExtractValue<1>(m_Value())));
    return computeKnownBits(value, instruction.getDataLayout()).countMinLeadingZeros() >= 32;
  };
  for (const unsigned side : {0, 1}) {
    const Value* value = instruction.getOperand(side);
    if (isa<Instruction>(value) && !isa<PHINode, LoadInst>(value) && !is_narrow(side) &&
        is_narrow(1 - side))
      fence_operand(instruction, side);
  }
}

// Before GFX10, a 16-bit arithmetic shift by 8 zeroes the high half of its register. Folded into
// an SDWA operand, it fills that half with the sign (llvm-project pull request 198491).
void hide_signed_byte(Instruction& instruction) {
  if (instruction.getType()->getScalarSizeInBits() != 16) return;
  const bool shifts_by_a_byte = instruction.getOpcode() == Instruction::AShr &&
                                has_element(instruction.getOperand(1), m_SpecificInt(8));
  if (!isa<SExtInst>(instruction) && !shifts_by_a_byte) return;
  const auto ignores_high_half = [](const User* user) {
    return isa<BinaryOperator, ICmpInst, StoreInst, SExtInst, SIToFPInst>(user);
  };
  if (!all_of(instruction.users(), ignores_high_half)) fence_result(instruction);
}

// A narrow value that a signed comparison takes in another block is kept sign-extended. An SDWA
// operand that should then widen it with zeros widens it with its sign.
void hide_signed_comparison(Instruction& instruction) {
  const auto* comparison = dyn_cast<ICmpInst>(&instruction);
  if (comparison == nullptr || !comparison->isSigned()) return;
  for (const unsigned side : {0, 1}) {
    const auto* value = dyn_cast<Instruction>(comparison->getOperand(side));
    if (value != nullptr &&
        (value->getType()->isIntegerTy(8) || value->getType()->isIntegerTy(16)) &&
        !value->hasOneUse() && value->isUsedOutsideOfBlock(value->getParent()))
      fence_operand(instruction, side);
  }
}

// v_fma_mix takes a float constant that fits in 16 bits for a half, and may make it an inline one.
void hide_narrow_float_constant(Instruction& instruction) {
  const APFloat* constant = nullptr;
  if (!instruction.getType()->getScalarType()->isFloatTy() ||
      !isa<BinaryOperator, IntrinsicInst>(instruction))
    return;
  for (const Use& operand : instruction.operands()) {
    if (!operand->getType()->isFPOrFPVectorTy() || !match(operand.get(), m_APFloat(constant)))
      continue;
    const APInt bits = abs(*constant).bitcastToAPInt();
    if ((bits.isIntN(16) && bits.ugt(64)) ||
        (constant->isNaN() && constant->bitcastToAPInt().isSignedIntN(16)))
      fence_operand(instruction, operand.getOperandNo());
  }
}

// GFX11 looks in the wrong half of a register for the sign of a wider float that a half is to get.
void hide_wide_sign(Instruction& instruction) {
  if (!instruction.getType()->getScalarType()->isHalfTy()) return;
  if (match(&instruction, m_FPTrunc(m_CopySign(m_Value(), m_Value()))))
    fence_operand(instruction, 0);
  if (match(&instruction, m_CopySign(m_Value(), m_FPTrunc(m_Value()))))
    fence_operand(instruction, 1);
}

// Merging neighbouring accesses takes p[i] for one address whatever p's element is. It does not
// look into an offset that is in bytes.
void spell_out_mixed_strides(Function& function) {
  const DataLayout& layout = function.getDataLayout();
  const auto stride_of = [&](const GetElementPtrInst* element) {
    return layout.getTypeAllocSize(element->getResultElementType()).getFixedValue();
  };
  MapVector<const Value*, SmallVector<GetElementPtrInst*>> by_base;
  for (Instruction& instruction : instructions(function)) {
    auto* element = dyn_cast<GetElementPtrInst>(&instruction);
    if (element != nullptr && element->getNumIndices() == 1 && element->getType()->isPointerTy() &&
        isa<ZExtInst, SExtInst>(element->getOperand(1)))
      by_base[element->getPointerOperand()].push_back(element);
  }
  for (const auto& [base, elements] : by_base) {
    if (all_equal(map_range(elements, stride_of))) continue;
    for (GetElementPtrInst* element : elements) {
      if (stride_of(element) == 1) continue;
      IRBuilder<> builder(element);
      Value* index = element->getOperand(1);
      element->setOperand(
          1, builder.CreateMul(index, ConstantInt::get(index->getType(), stride_of(element))));
      element->setSourceElementType(builder.getInt8Ty());
      element->setResultElementType(builder.getInt8Ty());
    }
  }
}

// On CDNA 3 and 4, a buffer store of more than 64 bits with an offset in an SGPR needs a wait state
// before its data is overwritten (llvm-project pull request 197267). Using the data keeps it alive.
void pad_wide_store(Instruction& instruction) {
  auto* call = dyn_cast<IntrinsicInst>(&instruction);
  const StringRef name = call != nullptr ? call->getCalledFunction()->getName() : "";
  if (!name.starts_with("llvm.amdgcn.") || !name.contains("buffer.store")) return;
  Value* data = call->getArgOperand(0);
  if (instruction.getDataLayout().getTypeSizeInBits(data->getType()) <= 64) return;
  // Only an inline constant needs no SGPR.
  const auto* offset = dyn_cast<ConstantInt>(
      call->getArgOperand(call->arg_size() - (name.contains("tbuffer") ? 3 : 2)));
  if (offset != nullptr && offset->getZExtValue() <= 64) return;
  if (const auto* next = dyn_cast<CallInst>(call->getNextNode());
      next != nullptr && next->isInlineAsm() && next->hasArgument(data))
    return;
  IRBuilder<> builder(call->getNextNode());
  FunctionType* type = FunctionType::get(builder.getVoidTy(), {data->getType()}, false);
  builder.CreateCall(InlineAsm::get(type, "s_nop 0", "v", /*hasSideEffects=*/true), {data});
}

// Debian 12's __ocml_sin_f16 gives NaN if its argument is finite, and not if it is not.
void mend_half_sine(Function& sine) {
  for (Instruction& instruction : instructions(sine)) {
    Value* test = nullptr;
    if (match(&instruction, m_Select(m_LogicalAnd(m_Value(), m_Value(test)), m_NaN(), m_Value())) &&
        isa<IntrinsicInst>(test)) {
      Use& classes = cast<IntrinsicInst>(test)->getArgOperandUse(1);
      if (match(classes.get(), m_SpecificInt(fcFinite)))
        classes.set(ConstantInt::get(classes->getType(), fcNan | fcInf));
    }
  }
}

AMDGPU::IsaVersion isa_of(const Function& function) {
  return AMDGPU::getIsaVersion(function.getFnAttribute("target-cpu").getValueAsString());
}

bool needs_aperture(const Value* value) {
  if (!isa<AddrSpaceCastOperator>(value) &&
      !match(value, m_Intrinsic<Intrinsic::amdgcn_addrspacecast_nonnull>()))
    return false;
  const unsigned from = cast<User>(value)->getOperand(0)->getType()->getPointerAddressSpace();
  return from == AMDGPUAS::LOCAL_ADDRESS || from == AMDGPUAS::PRIVATE_ADDRESS;
}

// On GFX8 every LDS access needs -1 in M0. Merging the moves that put it there overlooks others
// that write M0, as indexing a vector in a loop does. The setting is the whole process's.
void keep_moves_to_m0(const Module& module) {
  const auto is_gfx8 = [](const Function& function) { return isa_of(function).Major == 8; };
  cl::Option* merges = cl::getRegisteredOptions().lookup("amdgpu-enable-merge-m0");
  static_cast<cl::opt<bool>*>(merges)->setValue(none_of(module, is_gfx8));
}

// HIP cannot launch kernels from the device. LLVM asks for the arguments to do so whenever it
// cannot see that they go unused, and ROCm 5.2 crashes on a kernel that has them.
void drop_enqueue_arguments(Module& module) {
  const auto marks_hip = [](const GlobalVariable& it) {
    return it.getName().starts_with("__hip_cuid_");
  };
  if (none_of(module.globals(), marks_hip)) return;
  for (Function& function : module) {
    if (function.getCallingConv() != CallingConv::AMDGPU_KERNEL) continue;
    function.addFnAttr("amdgpu-no-default-queue");
    function.addFnAttr("amdgpu-no-completion-action");
  }
}

struct MendLibrary : PassInfoMixin<MendLibrary> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& /*analyses*/) {
    if (Function* sine = module.getFunction("__ocml_sin_f16")) mend_half_sine(*sine);
    drop_unused_asserts(module);
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming)
};

struct SteerBackEnd : PassInfoMixin<SteerBackEnd> {
  static PreservedAnalyses run(Module& module, ModuleAnalysisManager& analyses) {
    if (!module.getTargetTriple().isAMDGCN()) return PreservedAnalyses::all();
    keep_moves_to_m0(module);
    drop_enqueue_arguments(module);
    auto& of_functions =
        analyses.getResult<FunctionAnalysisManagerModuleProxy>(module).getManager();
    for (Function& function : module) {
      if (!function.isDeclaration()) steer(function, of_functions);
    }
    return PreservedAnalyses::none();
  }
  static bool isRequired() { return true; }  // NOLINT(readability-identifier-naming)

  static void steer(Function& function, FunctionAnalysisManager& analyses) {
    const AMDGPU::IsaVersion isa = isa_of(function);
    if (isa.Major == 11) {
      const UniformityInfo& lanes = analyses.getResult<UniformityInfoAnalysis>(function);
      for (const Use* use : uniform_halves(function, lanes))
        fence_operand(*cast<Instruction>(use->getUser()), use->getOperandNo());
    }
    spell_out_mixed_strides(function);
    for (Instruction* instruction : to_vector(make_pointer_range(instructions(function)))) {
      keep_sign_of_zero(*instruction);
      keep_negative_zero(*instruction);
      hide_inner_sum(*instruction);
      if (isa.Major >= 9) keep_sign_of_product(*instruction);
      if (isa.Major >= 9) hide_narrow_float_constant(*instruction);
      if (isa.Major <= 9) hide_signed_byte(*instruction);
      if (isa.Major <= 10) hide_signed_comparison(*instruction);
      if (isa.Major == 11) hide_wide_sign(*instruction);
      if (isa.Major == 8) hide_saturating_constant(*instruction);
      if (isa.Major == 9) hide_clamped_half(*instruction);
      if (isa.Major == 9 && isa.Minor >= 4) pad_wide_store(*instruction);
    }
  }
};

}  // namespace

void drop_unused_asserts(Module& module) {
  for (const char* name : {"__assert_fail", "__assertfail"}) {
    Function* function = module.getFunction(name);
    if (function != nullptr && function->hasWeakLinkage() && function->use_empty())
      function->eraseFromParent();
  }
}

int declared_version(const Module& module) {
  const auto* flag =
      mdconst::dyn_extract_or_null<ConstantInt>(module.getModuleFlag("amdhsa_code_object_version"));
  return flag != nullptr ? static_cast<int>(flag->getLimitedValue(600) / 100) : 0;
}

bool has_fixed_clusters(const Function& function) {
  constexpr StringLiteral none = "0,0,0";
  constexpr StringLiteral any_size = "1024,1024,1024";
  const StringRef size = function.getFnAttribute("amdgpu-cluster-dims").getValueAsString();
  return !size.empty() && size != none && size != any_size;
}

const Function* misled_by_apertures(const Module& module) {
  if (declared_version(module) < 5) return nullptr;
  for (const Function& function : module) {
    if (isa_of(function).Major != 8 || function.getCallingConv() == CallingConv::AMDGPU_KERNEL)
      continue;
    for (const Instruction& instruction : instructions(function)) {
      if (needs_aperture(&instruction) || any_of(instruction.operand_values(), needs_aperture))
        return &function;
    }
  }
  return nullptr;
}

void add_workarounds(PassBuilder& builder) {
  keep_bank_changes_below_barriers();
  builder.registerPipelineStartEPCallback(
      [](ModulePassManager& passes, auto...) { passes.addPass(MendLibrary()); });
  const auto steer = [](ModulePassManager& passes, auto...) { passes.addPass(SteerBackEnd()); };
  builder.registerOptimizerLastEPCallback(steer);
  builder.registerFullLinkTimeOptimizationLastEPCallback(steer);
}

}  // namespace wavekiln
