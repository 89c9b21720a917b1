#include "emu/codegen/local_registers.h"

#include <map>

#include "emu/codegen/segment_builder.h"
#include "support/try.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

// Some slots and rows of a register file.
class RegisterSet {
 public:
  RegisterSet(LLVMContext& context, unsigned lane_count)
      : row_type_(FixedVectorType::get(Type::getInt32Ty(context), lane_count)) {}

  void add(Place place, const Registers& among = Registers::all()) {
    for (unsigned at = place.first; at < place.end(); ++at) {
      if (place.is_vgpr() && among.has_row(at)) types_[offset_of_row(at)] = row_type_;
      if (place.file == Place::File::slots && among.has_slot(at))
        types_[offset_of_slot(at)] = row_type_->getScalarType();
    }
  }

  void copy(Builder& builder, Value* from, Value* to) const {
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

struct Footprint {
  RegisterSet written;  // And live at the end.
  RegisterSet used;     // Those, and all that are read.
};

Footprint footprint_of(std::span<const Recipe> segments, Frame& frame) {
  const Outline& last = segments.back().outline;
  const RegisterSet none(frame.builder.getContext(), frame.shape.lane_count);
  Footprint found{none, none};
  found.used.add(exec_of(frame.shape.lane_count));
  found.used.add(last.tested);
  for (const Recipe& segment : segments) {
    for (const Operation& operation : segment.operations) {
      operation.for_each_read([&](Place place) { found.used.add(place); });
      operation.for_each_write([&](Place place) {
        found.written.add(place, last.live);
        found.used.add(place, last.live);
      });
    }
  }
  return found;
}

}  // namespace

Result<> build_whole_loop(const Recipe& recipe, SemanticLibrary& library, Frame& frame) {
  Builder& builder = frame.builder;
  const auto [written, used] = footprint_of({&recipe, 1}, frame);
  Value* now = frame.new_register_file();
  Value* before = frame.new_register_file();
  Value* rounds = frame.new_variable(builder.getInt32Ty());
  used.copy(builder, frame.wave(), now);
  builder.CreateStore(builder.getInt32(0), rounds);
  Value* branches_left = builder.CreateLoad(builder.getInt32Ty(), frame.branches_left());
  Value* comes_back =
      builder.CreateICmpEQ(frame.load_target(recipe.outline.step_count - 1), frame.first_step());
  Value* most_rounds = builder.CreateSelect(comes_back, branches_left, builder.getInt32(0));

  BasicBlock* round = frame.new_block();
  BasicBlock* refused = frame.new_block();
  BasicBlock* done = frame.new_block();
  builder.CreateBr(round);
  builder.SetInsertPoint(round);
  written.copy(builder, now, before);
  SlotValues slots(builder, now);
  TRY(build_segment(recipe, library, {frame, slots, refused, refused}));
  Value* so_far = builder.CreateLoad(builder.getInt32Ty(), rounds);
  frame.require(builder, is_branch_taken(recipe.outline, builder, slots), done);
  frame.require(builder, builder.CreateICmpSLT(so_far, most_rounds), done);
  builder.CreateStore(builder.CreateAdd(so_far, builder.getInt32(1)), rounds);
  builder.CreateBr(round);

  const auto put_back = [&](BasicBlock* block, Value* registers) {
    builder.SetInsertPoint(block);
    written.copy(builder, registers, frame.wave());
    builder.CreateStore(
        builder.CreateSub(branches_left, builder.CreateLoad(builder.getInt32Ty(), rounds)),
        frame.branches_left());
  };
  put_back(refused, before);
  builder.CreateBr(frame.refusing(0));
  put_back(done, now);
  return {};
}

Result<> build_stretch(std::span<const Recipe> stretch, SemanticLibrary& library, Frame& frame,
                       BasicBlock* refused) {
  const auto [written, used] = footprint_of(stretch, frame);
  Value* local = frame.new_register_file();
  used.copy(frame.builder, frame.wave(), local);
  SlotValues slots(frame.builder, local);
  for (const Recipe& segment : stretch)
    TRY(build_segment(segment, library, {frame, slots, refused, refused}));
  written.copy(frame.builder, local, frame.wave());
  return {};
}

}  // namespace wavekiln::emu::jit
