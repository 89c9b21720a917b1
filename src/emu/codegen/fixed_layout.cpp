#include "emu/codegen/fixed_layout.h"

namespace wavekiln::emu::jit {

using namespace llvm;

FixedLayout::FixedLayout(Frame& frame, LaneLoop& loop, u32 stride)
    : frame_(frame), loop_(loop), stride_(stride) {
  for (u32 lane = 0; lane < frame.shape.lane_count; ++lane) distances_.push_back(lane * stride);
}

FixedLayout::FixedLayout(Frame& frame, LaneLoop& loop, const Pattern& pattern)
    : frame_(frame), loop_(loop) {
  for (u32 first = 0; first < frame.shape.lane_count; first += loop.batch.size) {
    const ArrayRef<u16> batch = ArrayRef(pattern).slice(first, loop.batch.size);
    const u16 lowest = *min_element(batch);
    if (first == 0) {
      for (const u16 distance : batch) in_batch_.push_back(distance - lowest);
    }
    for (const u16 within : in_batch_) distances_.push_back(lowest + within);
  }
}

Value* FixedLayout::distance_of(Builder& builder, Value* lane) const {
  Type* dword = builder.getInt32Ty();
  if (in_batch_.empty())
    return builder.CreateMul(builder.CreateTrunc(lane, dword), builder.getInt32(stride_));
  return builder.CreateLoad(dword, builder.CreateGEP(dword, frame_.table_of(distances_), lane));
}

LaneAddresses FixedLayout::from(Value* first) const {
  if (in_batch_.empty()) return {.first = first, .stride = stride_};
  Builder& body = loop_.body;
  Value* of_first_lane = body.CreateZExt(distance_of(body, loop_.batch.first), body.getInt64Ty());
  return {.first = first,
          .distances = {body.CreateSub(of_first_lane, body.getInt64(in_batch_.front()))},
          .pattern = in_batch_};
}

}  // namespace wavekiln::emu::jit
