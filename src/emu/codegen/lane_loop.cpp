#include "emu/codegen/lane_loop.h"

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
  return live.empty() ? 0 : *max_element(live);
}

unsigned vector_registers_of(HostSimd simd) { return simd == HostSimd::avx512 ? 32 : 16; }

// A batch of several of the host's vectors hides the latency of each instruction, as long as its
// values fit in the registers. Under a partial EXEC, small batches are more often all inactive.
// With AVX-512, that saves less than the branches cost which the host then fails to predict.
unsigned batch_size_for(const Recipe& recipe, Request::Shape shape, unsigned pressure) {
  if (recipe.outline.has_one_batch ||
      none_of(recipe.operations, std::mem_fn(&Operation::works_on_rows)))
    return shape.lane_count;
  const unsigned registers = vector_registers_of(shape.simd);
  const unsigned vector_lanes = vector_lanes_of(shape.simd);
  if (any_of(recipe.operations, std::mem_fn(&Operation::goes_by_vectors))) return vector_lanes;
  const unsigned vectors = std::bit_floor(registers / (pressure + 1));
  const unsigned widest = shape.simd == HostSimd::avx512
                              ? shape.lane_count
                              : std::min<unsigned>(recipe.outline.exec_grain, 32);
  return std::max(vector_lanes, std::min(vectors * vector_lanes, widest));
}

LaneBatch first_batch(Frame& frame, const Recipe& recipe, unsigned pressure) {
  const auto [simd, lane_count] = frame.shape;
  const unsigned size =
      frame.group ? NarrowGroup::size : batch_size_for(recipe, frame.shape, pressure);
  return {.size = size,
          .wave_size = lane_count,
          .first = frame.builder.getInt64(0),
          .active = nullptr,
          .pairs_by_shuffling = simd == HostSimd::avx512 && size >= vector_lanes_of(simd)};
}

InstSimplifyFolder folder_for(const Builder& builder) {
  return InstSimplifyFolder(builder.GetInsertBlock()->getDataLayout());
}

}  // namespace

LaneLoop::LaneLoop(Surroundings around, const Recipe& recipe)
    : LaneLoop(around, recipe, pressure_of(recipe.operations)) {}

LaneLoop::LaneLoop(Surroundings around, const Recipe& recipe, unsigned pressure)
    : early(around.frame.builder),
      body(around.frame.new_block(), folder_for(early)),
      late(around.frame.new_block(), folder_for(early)),
      all_lanes(early.getInt64(first_lanes(around.frame.shape.lane_count))),
      batch(first_batch(around.frame, recipe, pressure)),
      is_short_of_registers(pressure > vector_registers_of(around.frame.shape.simd)),
      around_(around),
      exec_(all_lanes),
      first_in_late_(late.GetInsertBlock()) {
  const unsigned lane_count = around.frame.shape.lane_count;
  Value* exec = early.CreateZExt(around.slots.read(early, {.place = exec_of(lane_count)}),
                                 early.getInt64Ty());
  const bool has_whole_batches = recipe.outline.exec_grain >= batch.size;
  if (recipe.outline.exec_grain == lane_count) {
    around.frame.require(early, early.CreateICmpEQ(exec, all_lanes), around.refused);
    around.slots.assume(exec_of(lane_count), all_lanes);
  } else {
    exec_ = exec;
    if (has_whole_batches) {
      Value* changes = early.CreateXor(exec, early.CreateShl(exec, 1));
      around.frame.require(early,
                           early.CreateIsNull(early.CreateAnd(changes, ~first_lanes_of_batches())),
                           around.refused);
    }
  }

  if (batch.size < around.frame.lanes_in_row()) {
    batch.first = progress_ = body.CreatePHI(body.getInt64Ty(), 2);
    if (exec_ != all_lanes)
      batch.first = body.CreateBinaryIntrinsic(Intrinsic::cttz, progress_, body.getTrue());
  }
  auto* bits = FixedVectorType::get(body.getInt1Ty(), batch.size);
  batch.active = has_whole_batches ? Constant::getAllOnesValue(bits) : lanes_in(exec_);
}

// It starts as zero.
AllocaInst* LaneLoop::new_variable(Type* type) {
  AllocaInst* variable = around_.frame.new_variable(type);
  early.CreateStore(Constant::getNullValue(type), variable);
  return variable;
}

Value* LaneLoop::within_wave(Value* lane) {
  return early.CreateAnd(early.CreateZExt(lane, early.getInt64Ty()),
                         around_.frame.shape.lane_count - 1);
}

Value* LaneLoop::first_lane_in(Value* mask) {
  if (mask == all_lanes) return early.getInt64(0);
  return within_wave(early.CreateBinaryIntrinsic(Intrinsic::cttz, mask, early.getFalse()));
}

Value* LaneLoop::first_active_lane() {
  return early.CreateAnd(first_lane_in(around_.frame.in_order_of_rows(early, exec_)),
                         around_.frame.lanes_in_row() - 1);
}

Value* LaneLoop::address_of(Row row) {
  return early.CreatePtrAdd(around_.slots.registers(), early.getInt64(offset_of_row(row)));
}

Value* LaneLoop::load_lane(Row row, Value* lane) {
  if (row == row::zero) return early.getInt32(0);
  // A group's rows are to stay out of memory.
  if (around_.frame.group) {
    auto* type = FixedVectorType::get(early.getInt32Ty(), batch.size);
    return early.CreateExtractElement(early.CreateAlignedLoad(type, address_of(row), Align(32)),
                                      lane);
  }
  return early.CreateLoad(early.getInt32Ty(),
                          early.CreateGEP(early.getInt32Ty(), address_of(row), lane));
}

Value* LaneLoop::load_active_lanes(Row row) {
  const unsigned count = around_.frame.shape.lane_count;
  Value* lanes = early.CreateAlignedLoad(FixedVectorType::get(early.getInt32Ty(), count),
                                         address_of(row), Align(alignof(Lanes)));
  if (exec_ == all_lanes) return lanes;
  Value* active = early.CreateBitCast(early.CreateTrunc(exec_, early.getIntNTy(count)),
                                      FixedVectorType::get(early.getInt1Ty(), count));
  return early.CreateSelect(active, lanes, Constant::getNullValue(lanes->getType()));
}

Value* LaneLoop::first_active_in_batch() {
  if (batch.is_whole()) return body.getInt64(0);
  return body.CreateBinaryIntrinsic(Intrinsic::cttz, body.CreateLShr(exec_, batch.first),
                                    body.getTrue());
}

Value* LaneLoop::lane_numbers() {
  if (const auto& group = around_.frame.group) return group->lane_numbers;
  Value* first =
      body.CreateVectorSplat(batch.size, body.CreateTrunc(batch.first, body.getInt32Ty()));
  return body.CreateAdd(first, body.CreateStepVector(first->getType()));
}

Value* LaneLoop::load_batch(Value* table) {
  return body.CreateAlignedLoad(FixedVectorType::get(body.getInt32Ty(), batch.size),
                                body.CreateGEP(body.getInt32Ty(), table, batch.first), Align(32));
}

Value* LaneLoop::batch_of(ArrayRef<u32> table) {
  if (progress_ != nullptr && !all_equal(table)) return load_batch(around_.frame.table_of(table));
  return ConstantDataVector::get(body.getContext(), table.take_front(batch.size));
}

Value* LaneLoop::lanes_in(Value* mask) {
  mask = around_.frame.in_order_of_rows(early, early.CreateZExt(mask, early.getInt64Ty()));
  Value* bits = body.CreateLShr(mask, batch.first);
  return body.CreateBitCast(body.CreateTrunc(bits, body.getIntNTy(batch.size)),
                            FixedVectorType::get(body.getInt1Ty(), batch.size));
}

// An inactive lane's bit may be poison, which must not spread to the others.
Value* LaneLoop::mask_of(Value* bits) {
  Type* type = body.getInt64Ty();
  AllocaInst* mask = new_variable(type);
  Value* own = body.CreateZExt(
      body.CreateBitCast(body.CreateFreeze(bits), body.getIntNTy(batch.size)), type);
  own = around_.frame.in_order_of_lanes(body, own);
  body.CreateStore(body.CreateOr(body.CreateLoad(type, mask), body.CreateShl(own, batch.first)),
                   mask);
  return late.CreateAnd(late.CreateLoad(type, mask), exec_);
}

Value* LaneLoop::any_of(ArrayRef<Value*> conditions) {
  Value* in_any = late.getFalse();
  std::vector<Value*> vectors;
  for (Value* condition : conditions) {
    if (is_wide(condition)) {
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
  IRBuilder<> at(block, block->getFirstInsertionPt());
  at.CreateStore(Constant::getNullValue(type), sum);
  for (Value* condition : vectors) {
    auto* made = dyn_cast<Instruction>(condition);
    const bool is_in_body = made != nullptr && made->getParent() == block;
    at.SetInsertPoint(block, is_in_body ? std::next(made->getIterator()) : block->end());
    at.CreateStore(at.CreateOr(at.CreateLoad(type, sum), at.CreateFreeze(condition)), sum);
  }
  Value* in_batch = body.CreateBitCast(body.CreateAnd(body.CreateLoad(type, sum), batch.active),
                                       body.getIntNTy(batch.size));
  AllocaInst* so_far = new_variable(in_batch->getType());
  body.CreateStore(body.CreateOr(body.CreateLoad(in_batch->getType(), so_far), in_batch), so_far);
  return late.CreateOr(in_any, late.CreateIsNotNull(late.CreateLoad(in_batch->getType(), so_far)));
}

Value* LaneLoop::first_lanes_of_active_batches() {
  const u64 firsts = first_lanes_of_batches();
  if (batch.is_whole()) return early.CreateAnd(exec_, firsts);
  // Any other active lane carries into the place of its batch's last.
  Value* others = early.getInt64(~(firsts << (batch.size - 1)));
  Value* any = early.CreateOr(early.CreateAdd(early.CreateAnd(exec_, others), others), exec_);
  return early.CreateAnd(early.CreateLShr(any, batch.size - 1), firsts);
}

void LaneLoop::close() {
  BasicBlock* round = body.GetInsertBlock();
  if (progress_ == nullptr) {
    early.CreateBr(round);
    body.CreateBr(first_in_late_);
  } else {
    const bool is_full = exec_ == all_lanes;
    Value* start = is_full ? early.getInt64(0) : first_lanes_of_active_batches();
    Value* next = is_full ? body.CreateAdd(progress_, body.getInt64(batch.size))
                          : body.CreateAnd(progress_, body.CreateSub(progress_, body.getInt64(1)));
    Value* end = body.getInt64(is_full ? around_.frame.shape.lane_count : 0);
    early.CreateCondBr(early.CreateIsNotNull(exec_), round, first_in_late_);
    body.CreateCondBr(body.CreateICmpNE(next, end), round, first_in_late_);
    progress_->addIncoming(start, early.GetInsertBlock());
    progress_->addIncoming(next, round);
  }
  early.SetInsertPoint(late.GetInsertBlock());
}

}  // namespace wavekiln::emu::jit
