#include "emu/codegen/loads.h"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/MDBuilder.h>

#include "emu/interpreter/locate.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;
using Form = Fusion::Form;

class Load {
 public:
  Load(const Operation& load, Function& function, LaneLoop& loop)
      : load_(load), function_(function), loop_(loop), early_(loop.early) {}

  Value* address(SlotValues& slots) {
    const auto read = [&](const Operand& operand, unsigned bits) {
      return early_.CreateZExt(
          early_.CreateZExtOrTrunc(slots.read(early_, operand), early_.getIntNTy(bits)),
          early_.getInt64Ty());
    };
    const bool is_scalar = load_.form == Form::scalar_load;
    Value* low = read(load_.operands[0], 32);
    Value* rest = is_scalar ? read(load_.operands[1], 64)
                            : early_.CreateAdd(read(load_.uniform, 64),
                                               early_.CreateShl(read(load_.operands[1], 32), 32));
    Value* sum = early_.CreateAdd(early_.CreateAdd(rest, low), early_.getInt64(i64{load_.offset}));
    return is_scalar ? early_.CreateAnd(sum, ~u64{3}) : sum;
  }

  // It tries the remembered region itself, and leaves any other to the emulator.
  void check(Value* first, u32 bytes) {
    const std::size_t region =
        offsetof(WaveMemory, remembered_regions) + sizeof(Region) * load_.region_hint;
    Value* offset = early_.CreateSub(first, load_member(region + offsetof(Region, base)));
    Value* end = early_.CreateBinaryIntrinsic(Intrinsic::uadd_sat, offset, early_.getInt64(bytes));
    Value* is_inside = early_.CreateICmpULE(end, load_member(region + offsetof(Region, size)));

    LLVMContext& context = function_.getContext();
    BasicBlock* elsewhere = BasicBlock::Create(context, "", &function_);
    BasicBlock* inside = BasicBlock::Create(context, "", &function_);
    early_.CreateCondBr(is_inside, inside, elsewhere,
                        MDBuilder(context).createLikelyBranchWeights());
    early_.SetInsertPoint(elsewhere);
    const FunctionCallee reach(FunctionType::get(early_.getInt8Ty(),
                                                 {early_.getPtrTy(), early_.getInt64Ty(),
                                                  early_.getInt32Ty(), early_.getInt32Ty()},
                                                 false),
                               function_.getArg(3));
    Value* is_found = early_.CreateCall(reach, {function_.getArg(2), first, early_.getInt32(bytes),
                                                early_.getInt32(load_.region_hint)});
    loop_.require(early_, early_.CreateIsNotNull(is_found), Ending::refused);
    early_.CreateBr(inside);
    early_.SetInsertPoint(inside);
  }

  // As the interpreter's prefetch_ahead.
  void prefetch(Value* first, u32 bytes) {
    const std::size_t last = offsetof(WaveMemory, last_addresses) + sizeof(u64) * load_.region_hint;
    Value* stride = early_.CreateSub(first, load_member(last));
    early_.CreateStore(first, member(last));
    Value* ahead =
        early_.CreateAdd(first, early_.CreateMul(stride, early_.getInt64(prefetch_distance)));
    for (u32 offset = 0; offset < bytes; offset += cache_line_bytes) {
      // For reading, into every level of the cache, as data.
      early_.CreateIntrinsic(Intrinsic::prefetch, {early_.getPtrTy()},
                             {pointer(early_, ahead, early_.getInt64(offset)), early_.getInt32(0),
                              early_.getInt32(3), early_.getInt32(1)});
    }
  }

  Value* uniform_dword(Value* first, unsigned index) {
    return extended(
        early_,
        early_.CreateAlignedLoad(
            element(), pointer(early_, first, early_.getInt64(sizeof(u32) * index)), Align(1)));
  }

  SmallVector<Value*, 4> contiguous_dwords(Value* first) {
    Builder& body = loop_.body;
    const unsigned count = load_.dst.count;
    Value* from =
        pointer(body, first, body.CreateMul(loop_.batch.first, body.getInt64(load_.bytes)));
    Value* mixed = body.CreateAlignedLoad(FixedVectorType::get(element(), count * loop_.batch.size),
                                          from, Align(1));
    SmallVector<Value*, 4> dwords;
    for (unsigned index = 0; index < count; ++index)
      dwords.push_back(extended(
          body, body.CreateShuffleVector(mixed, createStrideMask(index, count, loop_.batch.size))));
    return dwords;
  }

 private:
  Value* member(std::size_t offset) {
    return early_.CreateConstGEP1_64(early_.getInt8Ty(), function_.getArg(1), offset);
  }
  Value* load_member(std::size_t offset) {
    return early_.CreateLoad(early_.getInt64Ty(), member(offset));
  }

  static Value* pointer(Builder& builder, Value* address, Value* offset) {
    return builder.CreatePtrAdd(builder.CreateIntToPtr(address, builder.getPtrTy()), offset);
  }

  Type* element() { return early_.getIntNTy(8 * std::min<unsigned>(load_.bytes, sizeof(u32))); }

  Value* extended(Builder& builder, Value* value) const {
    return builder.CreateIntCast(value, value->getType()->getWithNewBitWidth(32),
                                 /*isSigned=*/load_.detail != 0);
  }

  const Operation& load_;
  Function& function_;
  LaneLoop& loop_;
  Builder& early_;
};

}  // namespace

SmallVector<Value*, 4> build_load(const Operation& load, Function& function, LaneLoop& loop,
                                  SlotValues& slots, unsigned lane_count) {
  Load parts(load, function, loop);
  Value* first = parts.address(slots);
  if (load.form == Form::contiguous_load) {
    parts.check(first, load.bytes * lane_count);
    parts.prefetch(first, load.bytes * lane_count);
    return parts.contiguous_dwords(first);
  }
  parts.check(first, load.bytes);
  SmallVector<Value*, 4> dwords;
  for (unsigned index = 0; index < load.dst.count; ++index)
    dwords.push_back(parts.uniform_dword(first, index));
  return dwords;
}

}  // namespace wavekiln::emu::jit
