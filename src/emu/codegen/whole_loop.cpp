#include "emu/codegen/whole_loop.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>

#include <map>

#include "emu/codegen/wave_values.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// Some slots and rows of a register file.
class RegisterSet {
 public:
  RegisterSet(LLVMContext& context, unsigned lane_count)
      : row_type_(FixedVectorType::get(Type::getInt32Ty(context), lane_count)) {}

  void add(Place place) {
    for (unsigned at = place.first; at < place.end(); ++at) {
      if (place.is_vgpr()) types_[offset_of_row(at)] = row_type_;
      if (place.file == Place::File::slots) types_[offset_of_slot(at)] = row_type_->getScalarType();
    }
  }

  void copy(IRBuilder<>& builder, Value* from, Value* to) const {
    for (const auto [offset, type] : types_) {
      const Align align(type == row_type_ ? alignof(Lanes) : sizeof(u32));
      Value* value = builder.CreateAlignedLoad(
          type, builder.CreatePtrAdd(from, builder.getInt64(offset)), align);
      builder.CreateAlignedStore(value, builder.CreatePtrAdd(to, builder.getInt64(offset)), align);
    }
  }

 private:
  Type* row_type_;
  std::map<std::size_t, Type*> types_;  // By offset.
};

Place exec_of(const Request::Shape& shape) { return slots(slot::exec, shape.lane_count / 32); }

Value* new_register_file(IRBuilder<>& builder) {
  AllocaInst* file =
      builder.CreateAlloca(ArrayType::get(builder.getInt8Ty(), sizeof(RegisterFile)));
  file->setAlignment(Align(alignof(RegisterFile)));
  return file;
}

// Whether the branch is taken, and this version of the code still suits the wave.
Value* goes_round(IRBuilder<>& builder, const Request::Shape& shape, Value* registers) {
  const auto read = [&](Place place) {
    Value* address = builder.CreatePtrAdd(registers, builder.getInt64(offset_of_slot(place.first)));
    return builder.CreateAlignedLoad(builder.getIntNTy(32 * place.count), address,
                                     Align(sizeof(u32)));
  };
  Value* tested = read(shape.repeats_on);
  Value* is_taken =
      shape.repeats_if_set ? builder.CreateIsNotNull(tested) : builder.CreateIsNull(tested);
  if (!shape.is_all_active) return is_taken;
  return builder.CreateAnd(is_taken, builder.CreateIsNull(builder.CreateNot(read(exec_of(shape)))));
}

void redirect_returns(Function& function, BasicBlock* if_done, BasicBlock* otherwise) {
  for (BasicBlock& block : function) {
    auto* exit = dyn_cast_or_null<ReturnInst>(block.getTerminator());
    if (exit == nullptr) continue;
    const bool is_done =
        cast<ConstantInt>(exit->getReturnValue())->equalsInt(static_cast<u32>(Ending::done));
    exit->eraseFromParent();
    IRBuilder<>(&block).CreateBr(is_done ? if_done : otherwise);
  }
}

}  // namespace

void close_loop(const Request& request, Function& function) {
  LLVMContext& context = function.getContext();
  RegisterSet written(context, request.shape.lane_count);
  for (const Operation& operation : request.operations) {
    written.add(operation.dst);
    written.add(operation.flag_out);
  }
  RegisterSet used = written;
  used.add(exec_of(request.shape));
  used.add(request.shape.repeats_on);
  for (const Operation& operation : request.operations)
    operation.for_each_read([&](Place place) { used.add(place); });

  BasicBlock& entry = function.getEntryBlock();
  BasicBlock* round = entry.splitBasicBlock(entry.getFirstNonPHIOrDbgOrAlloca());
  IRBuilder<> builder(entry.getTerminator());
  Value* wave = function.getArg(0);
  Value* now = new_register_file(builder);
  Value* before = new_register_file(builder);
  Value* rounds_left = builder.CreateAlloca(builder.getInt32Ty());
  wave->replaceAllUsesWith(now);
  used.copy(builder, wave, now);
  builder.CreateStore(builder.CreateLoad(builder.getInt32Ty(), function.getArg(4)), rounds_left);
  builder.SetInsertPoint(round, round->begin());
  written.copy(builder, now, before);

  const auto new_block = [&] { return BasicBlock::Create(context, "", &function); };
  BasicBlock* latch = new_block();
  BasicBlock* again = new_block();
  BasicBlock* done = new_block();
  BasicBlock* refused = new_block();
  redirect_returns(function, latch, refused);

  builder.SetInsertPoint(latch);
  Value* left = builder.CreateLoad(builder.getInt32Ty(), rounds_left);
  builder.CreateCondBr(builder.CreateAnd(goes_round(builder, request.shape, now),
                                         builder.CreateICmpSGT(left, builder.getInt32(0))),
                       again, done, MDBuilder(context).createLikelyBranchWeights());
  builder.SetInsertPoint(again);
  builder.CreateStore(builder.CreateSub(left, builder.getInt32(1)), rounds_left);
  builder.CreateBr(round);

  const auto leave = [&](BasicBlock* block, Value* registers, Ending ending) {
    builder.SetInsertPoint(block);
    written.copy(builder, registers, wave);
    builder.CreateStore(builder.CreateLoad(builder.getInt32Ty(), rounds_left), function.getArg(4));
    builder.CreateRet(builder.getInt32(static_cast<u32>(ending)));
  };
  leave(done, now, Ending::done);
  leave(refused, before, Ending::refused);
}

}  // namespace wavekiln::emu::jit
