#include "emu/codegen/lane_loop.h"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// The most rows that hold a value which a later operation reads.
unsigned pressure_of(std::span<const Operation> operations) {
  std::map<unsigned, std::pair<std::size_t, std::size_t>> lifetimes;
  for (std::size_t at = 0; at < operations.size(); ++at) {
    const auto touch = [&](Place place) {
      for (unsigned row = place.first; place.is_vgpr() && row < place.end(); ++row)
        lifetimes.try_emplace(row, at, at).first->second.second = at;
    };
    operations[at].for_each_read(touch);
    touch(operations[at].dst);
  }
  std::vector<unsigned> live(operations.size());
  for (const auto& [row, lifetime] : lifetimes) {
    for (std::size_t at = lifetime.first; at < lifetime.second; ++at) ++live[at];
  }
  return *max_element(live);
}

// With fewer operations, skipping a batch saves less than its mispredicted branch costs.
constexpr int least_work_to_skip = 24;

// A batch of several of the host's vectors hides the latency of each instruction, as long as its
// values fit in the registers. Under a partial EXEC, small batches are more often all inactive.
unsigned batch_size_for(const Request& request) {
  if (request.shape.repeats_on) return request.shape.lane_count;
  const bool has_avx512 = request.shape.simd == HostSimd::avx512;
  const unsigned registers = has_avx512 ? 32 : 16;
  const unsigned vector_lanes = has_avx512 ? 16 : 8;
  const auto work = count_if(request.operations, std::mem_fn(&Operation::works_on_rows));
  if (!request.shape.is_all_active) return work > least_work_to_skip ? vector_lanes : 32;
  const unsigned vectors = std::bit_floor(registers / (pressure_of(request.operations) + 1));
  return std::clamp(vectors * vector_lanes, vector_lanes, 32U);
}

InstSimplifyFolder folder_for(const Function& function) {
  return InstSimplifyFolder(function.getDataLayout());
}

}  // namespace

LaneLoop::LaneLoop(Function& function, const Request& request)
    : early(BasicBlock::Create(function.getContext(), "", &function), folder_for(function)),
      body(BasicBlock::Create(function.getContext(), "", &function), folder_for(function)),
      late(BasicBlock::Create(function.getContext(), "", &function), folder_for(function)),
      all_lanes(early.getInt64(first_lanes(request.shape.lane_count))),
      batch{.size = batch_size_for(request)},
      function_(function),
      lane_count_(request.shape.lane_count),
      exec_(all_lanes),
      head_(new_block()),
      latch_(new_block()) {
  if (!request.shape.is_all_active)
    exec_ = SlotValues(early, function.getArg(0))
                .read(early, {.place = slots(slot::exec, lane_count_ / 32)});

  IRBuilder<> head(head_);
  PHINode* first = head.CreatePHI(head.getInt64Ty(), 2);
  Value* active = head.getIntN(batch.size, maskTrailingOnes<u64>(batch.size));
  if (!request.shape.is_all_active)
    active = head.CreateTrunc(head.CreateLShr(head.CreateZExt(exec_, head.getInt64Ty()), first),
                              active->getType());
  head.CreateCondBr(head.CreateIsNotNull(active), body.GetInsertBlock(), latch_);
  batch.first = first;
  batch.active = body.CreateBitCast(active, FixedVectorType::get(body.getInt1Ty(), batch.size));

  IRBuilder<> latch(latch_);
  Value* next = latch.CreateAdd(first, latch.getInt64(batch.size));
  first->addIncoming(next, latch_);
  const bool has_batches = batch.size < lane_count_ &&
                           llvm::any_of(request.operations, std::mem_fn(&Operation::works_on_rows));
  latch.CreateCondBr(
      has_batches ? latch.CreateICmpULT(next, latch.getInt64(lane_count_)) : latch.getFalse(),
      head_, late.GetInsertBlock());
}

BasicBlock* LaneLoop::new_block() {
  return BasicBlock::Create(function_.getContext(), "", &function_);
}

// It starts as zero.
AllocaInst* LaneLoop::new_variable(Type* type) {
  BasicBlock& entry = function_.getEntryBlock();
  AllocaInst* variable = IRBuilder<>(&entry, entry.begin()).CreateAlloca(type);
  early.CreateStore(Constant::getNullValue(type), variable);
  return variable;
}

Value* LaneLoop::lanes_in(Value* mask) {
  Value* bits = body.CreateLShr(early.CreateZExt(mask, early.getInt64Ty()), batch.first);
  return body.CreateBitCast(body.CreateTrunc(bits, body.getIntNTy(batch.size)),
                            batch.active->getType());
}

// An inactive lane's bit may be poison, which must not spread to the others.
Value* LaneLoop::mask_of(Value* bits) {
  Type* type = body.getInt64Ty();
  AllocaInst* mask = new_variable(type);
  Value* own = body.CreateZExt(
      body.CreateBitCast(body.CreateFreeze(bits), body.getIntNTy(batch.size)), type);
  body.CreateStore(body.CreateOr(body.CreateLoad(type, mask), body.CreateShl(own, batch.first)),
                   mask);
  return late.CreateAnd(late.CreateLoad(type, mask), late.CreateZExt(exec_, type));
}

Value* LaneLoop::any_of(ArrayRef<Value*> conditions) {
  Value* in_any = late.getFalse();
  std::vector<Value*> vectors;
  for (Value* condition : conditions) {
    if (condition->getType()->isVectorTy()) {
      vectors.push_back(condition);
    } else {
      in_any = late.CreateOr(in_any, late.CreateFreeze(condition));
    }
  }
  if (vectors.empty()) return in_any;

  // Each is added where it arises, so that only their sum takes a register.
  Type* type = batch.active->getType();
  AllocaInst* sum = new_variable(type);
  BasicBlock* block = body.GetInsertBlock();
  IRBuilder<> at(block, block->begin());
  at.CreateStore(Constant::getNullValue(type), sum);
  for (Value* condition : vectors) {
    auto* made = dyn_cast<Instruction>(condition);
    const bool is_in_body = made != nullptr && made->getParent() == block;
    at.SetInsertPoint(block, is_in_body ? std::next(made->getIterator()) : block->end());
    at.CreateStore(at.CreateOr(at.CreateLoad(type, sum), at.CreateFreeze(condition)), sum);
  }
  return late.CreateOr(in_any, late.CreateIsNotNull(mask_of(body.CreateLoad(type, sum))));
}

void LaneLoop::require(Builder& builder, Value* condition, Ending otherwise) {
  BasicBlock* holds = new_block();
  IRBuilder<> fails(new_block());
  fails.CreateRet(fails.getInt32(static_cast<u32>(otherwise)));
  builder.CreateCondBr(condition, holds, fails.GetInsertBlock(),
                       MDBuilder(builder.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(holds);
}

void LaneLoop::close() {
  cast<PHINode>(batch.first)->addIncoming(early.getInt64(0), early.GetInsertBlock());
  early.CreateBr(head_);
  body.CreateBr(latch_);
}

}  // namespace wavekiln::emu::jit
