#include "emu/codegen/region_builder.h"

#include <set>

#include "emu/codegen/segment_builder.h"
#include "support/try.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// A loop may be waiting for another wave, and a wave in a region does not give up its turn.
constexpr u32 most_rounds = 1 << 16;

class RegionBuilder {
 public:
  RegionBuilder(const Request& request, Module& module)
      : request_(request),
        outline_(request.region),
        frame_(module, request.shape),
        builder_(frame_.builder),
        row_type_(FixedVectorType::get(builder_.getInt32Ty(), NarrowGroup::size)),
        registers_(frame_.new_register_file()),
        rounds_(frame_.new_variable(builder_.getInt32Ty())),
        gives_up_(frame_.new_block()),
        exit_(IRBuilder<>(frame_.new_block()).CreatePHI(builder_.getInt32Ty(), 0)) {}

  Result<> build(SemanticLibrary& library) {
    for (std::size_t count = request_.segments.size(); count > 0; --count)
      starts_.push_back(frame_.new_block());
    load_slots();
    load_rows();
    builder_.CreateStore(builder_.getInt32(0), rounds_);
    builder_.CreateBr(starts_.front());
    for (const auto [number, segment] : enumerate(request_.segments)) {
      builder_.SetInsertPoint(starts_[number]);
      SlotValues slots(builder_, registers_);
      slots.keep_locally(local_slots_, frame_.wave());
      TRY(build_segment(segment, library, {frame_, slots, gives_up_, gives_up_}));
      Value* is_zero = tests_zero(segment.outline.tested, slots);
      const auto [if_zero, if_set] = outline_.ways[number];
      builder_.CreateCondBr(is_zero, way(number, if_zero), way(number, if_set));
    }
    builder_.SetInsertPoint(exit_->getParent());
    store_results();
    leave_by(exit_);
    builder_.SetInsertPoint(gives_up_);
    leave_by(builder_.getInt32(NarrowGroup::gave_up));
    return {};
  }

 private:
  Value* at(Value* base, std::size_t offset) {
    return builder_.CreatePtrAdd(base, builder_.getInt64(offset));
  }
  Value* array_at(std::size_t member) {
    return builder_.CreateLoad(builder_.getPtrTy(), frame_.in_narrow_group(member));
  }
  Value* packed_row(Value* rows, std::size_t index) {
    return at(rows, index * outline_.packed_lanes * sizeof(u32));
  }
  Value* load_row(Value* address) {
    return builder_.CreateAlignedLoad(row_type_, address, Align(32));
  }
  Value* load_slot(Value* file, unsigned slot) {
    return builder_.CreateLoad(builder_.getInt32Ty(), at(file, offset_of_slot(slot)));
  }
  Value* load_rounds() { return builder_.CreateLoad(builder_.getInt32Ty(), rounds_); }

  void for_each_operation(auto visit) const {
    for (const Recipe& segment : request_.segments) for_each(segment.operations, visit);
  }

  void load_slots() {
    Registers written;
    for_each_operation([&](const Operation& operation) {
      operation.for_each_write([&](Place place) { written.add(place); });
    });
    const Place exec = exec_of(request_.shape.lane_count);
    written.add(exec);
    local_slots_ = written.slots;
    lanes_ = builder_.CreateLoad(builder_.getInt64Ty(),
                                 frame_.in_narrow_group(offsetof(NarrowGroup, lanes)));
    for (unsigned slot = 0; slot < local_slots_.size(); ++slot) {
      if (!local_slots_[slot]) continue;
      Value* value = exec.overlaps(slots(slot)) ? dword_of(builder_, lanes_, slot - exec.first)
                                                : load_slot(frame_.wave(), slot);
      builder_.CreateStore(value, at(registers_, offset_of_slot(slot)));
    }
  }

  void load_rows() {
    std::set<Row> uniform;
    for_each_operation([&](const Operation& operation) {
      if (operation.layout == Layout::strided)
        uniform.insert({operation.operands[0].place.first, operation.operands[1].place.first});
    });
    Value* rows = array_at(offsetof(NarrowGroup, rows_in));
    for (const auto [index, row] : enumerate(outline_.rows_in)) {
      Value* lanes = load_row(packed_row(rows, index));
      builder_.CreateAlignedStore(uniform.contains(row) ? expect_uniform(lanes) : lanes,
                                  at(registers_, offset_of_row(row)), Align(32));
    }
    frame_.group = {lanes_, load_row(packed_row(rows, outline_.rows_in.size()))};
  }

  // LLVM then sees that the checks of each access are needless.
  Value* expect_uniform(Value* row) {
    Value* first =
        builder_.CreateVectorSplat(NarrowGroup::size, builder_.CreateExtractElement(row, u64{0}));
    Value* differing = builder_.CreateBitCast(builder_.CreateICmpNE(row, first),
                                              builder_.getIntNTy(NarrowGroup::size));
    Value* first_differing = builder_.CreateBinaryIntrinsic(
        Intrinsic::cttz, builder_.CreateZExt(differing, builder_.getInt64Ty()),
        builder_.getFalse());
    Value* lane_count = builder_.CreateUnaryIntrinsic(Intrinsic::ctpop, lanes_);
    frame_.require(builder_, builder_.CreateICmpUGE(first_differing, lane_count), gives_up_);
    return first;
  }

  // Where EXEC is tested, it has only lanes of the group. Their packed bits are known sooner.
  Value* tests_zero(Place tested, SlotValues& slots) {
    Value* bits = slots.read(builder_, {.place = tested});
    if (tested == exec_of(request_.shape.lane_count))
      bits = frame_.in_order_of_rows(builder_, builder_.CreateZExt(bits, builder_.getInt64Ty()));
    return builder_.CreateIsNull(bits);
  }

  BasicBlock* way(std::size_t from, u16 to) {
    if (to > from && to < starts_.size()) return starts_[to];
    const IRBuilderBase::InsertPointGuard guard(builder_);
    BasicBlock* block = frame_.new_block();
    builder_.SetInsertPoint(block);
    if (to >= starts_.size()) {
      exit_->addIncoming(builder_.getInt32(to - starts_.size()), block);
      builder_.CreateBr(exit_->getParent());
      return block;
    }
    Value* rounds = builder_.CreateAdd(load_rounds(), builder_.getInt32(1));
    builder_.CreateStore(rounds, rounds_);
    frame_.require(builder_, builder_.CreateICmpNE(rounds, builder_.getInt32(most_rounds)),
                   gives_up_);
    builder_.CreateBr(starts_[to]);
    return block;
  }

  void store_results() {
    Value* rows = array_at(offsetof(NarrowGroup, rows_out));
    for (const auto [index, row] : enumerate(outline_.rows_out)) {
      builder_.CreateAlignedStore(load_row(at(registers_, offset_of_row(row))),
                                  packed_row(rows, index), Align(32));
    }
    Value* slots = array_at(offsetof(NarrowGroup, slots_out));
    for (const auto [index, slot] : enumerate(outline_.slots_out))
      builder_.CreateStore(load_slot(registers_, slot), at(slots, index * sizeof(u32)));
    builder_.CreateStore(load_rounds(), frame_.in_narrow_group(offsetof(NarrowGroup, rounds)));
  }

  void leave_by(Value* exit) {
    builder_.CreateStore(exit, frame_.in_narrow_group(offsetof(NarrowGroup, exit)));
    builder_.CreateRetVoid();
  }

  const Request& request_;
  const RegionOutline& outline_;
  Frame frame_;
  Builder& builder_;
  Type* row_type_;
  Value* registers_;
  Value* rounds_;
  BasicBlock* gives_up_;
  PHINode* exit_;
  Value* lanes_ = nullptr;
  SlotSet local_slots_;
  std::vector<BasicBlock*> starts_;
};

}  // namespace

Result<> build_region(const Request& request, SemanticLibrary& library, Module& module) {
  return RegionBuilder(request, module).build(library);
}

}  // namespace wavekiln::emu::jit
