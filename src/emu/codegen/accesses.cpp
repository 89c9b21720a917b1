#include "emu/codegen/accesses.h"

#include <llvm/IR/MDBuilder.h>

#include "emu/interpreter/locate.h"
#include "emu/memory/aperture.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

Value* lesser(Builder& builder, Value* a, Value* b) {
  return builder.CreateBinaryIntrinsic(Intrinsic::umin, a, b);
}

}  // namespace

Dwords Accesses::load(const Operation& load) {
  if (load.layout == Layout::steady) return {pull_steadily(load)};
  return load_lanes(loop_, addresses_of(load),
                    {load.dst.count, std::min<unsigned>(load.bytes, 4), load.detail != 0});
}

void Accesses::store(const Operation& store) {
  Dwords dwords;
  const Place from = store.operands[store.is_contiguous() ? 2 : 1].place;
  for (unsigned row = from.first; row < from.end(); ++row)
    dwords.push_back(inliner_.in_all_lanes(rows_.read(rows(row))));
  if (store.is_contiguous()) return store_side_by_side(loop_, addresses_of(store), dwords);
  store_as_rows(loop_, addresses_of(store), dwords);
}

LaneAddresses Accesses::addresses_of(const Operation& access) {
  if (access.form == Fusion::Form::pull) return in_copy_of_row(access);
  if (!access.has_locator()) return along_progression(access);
  if (access.form == Fusion::Form::in_scratch) return in_scratch(access);
  if (!located_.contains(&access)) {
    const std::vector<const Operation*> loads = sharing_address_with(access);
    i32 first = access.offset;
    i32 end = access.offset;
    for (const Operation* load : loads) {
      first = std::min(first, load->offset);
      end = std::max(end, load->offset + load->bytes);
    }
    const Extent extent{first, bits_of(end - first)};
    const LaneAddresses addresses =
        access.form == Fusion::Form::in_lds ? in_lds(access, extent) : in_global(access, extent);
    for (const Operation* load : loads) located_[load] = {addresses, first};
  }
  auto [addresses, first] = located_[&access];
  addresses.offset = access.offset - first;
  return addresses;
}

// It and the later loads that differ from it only in their offsets and sizes.
std::vector<const Operation*> Accesses::sharing_address_with(const Operation& load) const {
  std::vector<const Operation*> found;
  for (const Operation& later : operations_.subspan(&load - operations_.data())) {
    if (later.form == load.form && later.operands == load.operands && later.uniform == load.uniform)
      found.push_back(&later);
    bool is_changed = false;
    load.for_each_read([&](Place place) {
      is_changed |= place.overlaps(later.dst) || place.overlaps(later.flag_out);
    });
    if (is_changed) break;
  }
  return found;
}

LaneAddresses Accesses::along_progression(const Operation& access) {
  const bool is_scalar = access.form == Fusion::Form::scalar_load;
  Value* rest = is_scalar ? read(access.operands[1], 64)
                          : early_.CreateAdd(read(access.uniform, 64),
                                             early_.CreateShl(read(access.operands[1], 32), 32));
  Value* first = early_.CreateAdd(early_.CreateAdd(rest, read(access.operands[0], 32)),
                                  early_.getInt64(i64{access.offset}));
  if (is_scalar) first = early_.CreateAnd(first, ~u64{3});
  const u32 stride = access.is_contiguous() ? access.bytes : 0;
  require_region(access, first, span_of(stride, access.bytes));
  if (stride != 0) prefetch(access, first, span_of(stride, access.bytes));
  return {.first = first, .stride = stride};
}

// Scratch interleaves the lanes dword by dword.
LaneAddresses Accesses::in_scratch(const Operation& access) {
  const u32 lanes = around_.frame.shape.lane_count;
  const u32 bytes = lanes * access.bytes;
  const Bounds own = bounds_at(offsetof(WaveMemory, scratch));
  Value* base = read(access.operands[2], 64);
  Value* addend =
      early_.CreateAdd(early_.CreateTrunc(read(access.uniform, 32), early_.getInt32Ty()),
                       early_.getInt32(bits_of(access.offset)));
  require(early_.CreateIsNull(early_.CreateAnd(base, 3)));
  if (access.gathers()) expect_high_dword(access, early_.getInt32(private_aperture));
  const std::optional<FixedLayout> uniform = fixed_layout_of(access);
  if (uniform) addend = early_.CreateAdd(addend, expect_distances(access, *uniform));
  if (!access.gathers() || uniform) {
    Value* first = early_.CreateAdd(
        base,
        early_.CreateMul(early_.CreateZExt(addend, early_.getInt64Ty()), early_.getInt64(lanes)));
    require(early_.CreateIsNull(early_.CreateAnd(addend, 3)));
    require(holds(own, first, bytes));
    return {.first = first, .stride = 4, .dword_stride = 4 * lanes};
  }

  require(holds(own, base, bytes));
  Value* room = early_.CreateSub(early_.CreateAdd(own.base, own.size), base);
  Value* last = early_.CreateUDiv(early_.CreateSub(room, early_.getInt64(bytes)),
                                  early_.getInt64(u64{4} * lanes));
  Builder& body = loop_.body;
  Value* offsets = body.CreateAdd(inliner_.in_all_lanes(rows_.read(access.operands[0].place)),
                                  inliner_.in_all_lanes(addend));
  // Rotating makes an offset within a dword too large.
  Value* dwords =
      kept_within(body.CreateIntrinsic(offsets->getType(), Intrinsic::fshr,
                                       {offsets, offsets, ConstantInt::get(offsets->getType(), 2)}),
                  last);
  Value* places =
      body.CreateAdd(body.CreateShl(dwords, std::countr_zero(lanes)), loop_.lane_numbers());
  return {.first = base,
          .distances = lane_by_lane(around_.frame, loop_, body.CreateShl(places, 2)),
          .dword_stride = 4 * lanes};
}

LaneAddresses Accesses::in_lds(const Operation& load, Extent extent) {
  Bounds lds = bounds_at(offsetof(WaveMemory, lds));
  lds.size = lesser(early_, lds.size, read(load.operands[2], 32));
  Value* addend = early_.getInt32(bits_of(extent.first));
  expect_high_dword(load, early_.getInt32(shared_aperture));
  if (const std::optional<FixedLayout> layout = fixed_layout_of(load)) {
    Value* lowest = early_.CreateAdd(expect_distances(load, *layout), addend);
    Value* first = early_.CreateAdd(lds.base, early_.CreateZExt(lowest, early_.getInt64Ty()));
    require(holds(lds, first, layout->farthest() + extent.size));
    return layout->from(first);
  }
  require(holds(lds, lds.base, extent.size));
  Value* offsets = loop_.body.CreateAdd(inliner_.in_all_lanes(rows_.read(load.operands[0].place)),
                                        inliner_.in_all_lanes(addend));
  Value* last = early_.CreateSub(lds.size, early_.getInt64(extent.size));
  return among(load, lds.base, offsets, last);
}

// All the lanes have to agree in the high dword, so the low one is a distance from `origin`.
LaneAddresses Accesses::in_global(const Operation& load, Extent extent) {
  Builder& body = loop_.body;
  const auto wide = [&](Value* dword) { return early_.CreateZExt(dword, early_.getInt64Ty()); };
  const Place low = load.operands[0].place;
  Value* leader = loop_.first_active_lane();
  Value* leaders_high = loop_.load_lane(load.operands[1].place.first, leader);
  expect_high_dword(load, leaders_high);
  Value* origin =
      early_.CreateAdd(early_.CreateAdd(read(load.uniform, 64), early_.getInt64(i64{extent.first})),
                       early_.CreateShl(wide(leaders_high), 32));

  if (const std::optional<FixedLayout> layout = fixed_layout_of(load)) {
    const u32 span = layout->farthest() + extent.size;
    Value* lowest = expect_distances(load, *layout);
    require(early_.CreateICmpULE(lowest, early_.getInt32(UINT32_MAX - layout->farthest())));
    Value* first = early_.CreateAdd(origin, wide(lowest));
    require_region(load, first, span);
    if (layout->farthest() != 0) prefetch(load, first, span);
    return layout->from(first);
  }

  Value* leaders_low = loop_.load_lane(low.first, leader);
  Value* own = early_.CreateAdd(origin, wide(leaders_low));
  const Bounds region = require_region(load, own, extent.size);
  Value* into = early_.CreateSub(own, region.base);
  Value* below = lesser(early_, into, wide(leaders_low));
  Value* above = lesser(
      early_, early_.CreateSub(early_.CreateSub(region.size, early_.getInt64(extent.size)), into),
      wide(early_.CreateNot(leaders_low)));
  Value* least = early_.CreateSub(leaders_low, early_.CreateTrunc(below, early_.getInt32Ty()));
  Value* lows = inliner_.in_all_lanes(rows_.read(low));
  if (load.layout == Layout::vector_pattern) {
    const u32 vectors = around_.frame.shape.lane_count / loop_.batch.size;
    prefetch(load, own, vectors * (*max_element(vector_pattern_of(load)) + extent.size));
  } else {
    // An inactive lane's own address might be far from anything in the host's cache.
    lows = body.CreateSelect(loop_.batch.active, lows, inliner_.in_all_lanes(leaders_low));
  }
  return among(load, early_.CreateSub(own, below),
               body.CreateSub(lows, inliner_.in_all_lanes(least)), early_.CreateAdd(below, above));
}

// The segment may write the row before all the batches have read it.
LaneAddresses Accesses::in_copy_of_row(const Operation& pull) {
  Builder& body = loop_.body;
  Value* copy = copy_of(loop_.load_active_lanes(pull.operands[2].place.first));
  const u64 chosen_bits = pull.operands[1].constant * sizeof(u32);
  Value* named = body.CreateAdd(inliner_.in_all_lanes(rows_.read(pull.operands[0].place)),
                                inliner_.in_all_lanes(early_.getInt32(bits_of(pull.offset))));
  Value* own = body.CreateAnd(body.CreateShl(loop_.lane_numbers(), 2), ~chosen_bits & 0xff);
  return among(pull, early_.CreatePtrToInt(copy, early_.getInt64Ty()),
               body.CreateOr(body.CreateAnd(named, chosen_bits), own),
               early_.getInt64(span_of(sizeof(u32), 0)));
}

Value* Accesses::pull_steadily(const Operation& pull) {
  const auto expected = to_vector_of<u32>(
      ArrayRef(patterns_[pull.pattern]).take_front(around_.frame.shape.lane_count));
  inliner_.doubt(loop_.body.CreateICmpNE(inliner_.in_all_lanes(rows_.read(pull.operands[0].place)),
                                         loop_.batch_of(expected)));
  const u32 chosen_bits = pull.operands[1].constant;
  SmallVector<int, row_lanes> sources;
  for (const auto [lane, address] : enumerate(expected)) {
    const u32 named = (address + pull.offset) / sizeof(u32);
    sources.push_back(static_cast<int>((named & chosen_bits) | (lane & ~chosen_bits)));
  }
  Value* row = loop_.load_active_lanes(pull.operands[2].place.first);
  return loop_.load_batch(copy_of(early_.CreateShuffleVector(row, sources)));
}

// Gives its address.
Value* Accesses::copy_of(Value* row) {
  Value* copy = around_.frame.new_variable(row->getType());
  early_.CreateStore(row, copy);
  return copy;
}

// Each lane is at its offset from `first`, which is expected to be `last` at most.
LaneAddresses Accesses::among(const Operation& load, Value* first, Value* offsets, Value* last) {
  Builder& body = loop_.body;
  if (load.layout == Layout::scattered) {
    return {.first = first,
            .distances = lane_by_lane(around_.frame, loop_, kept_within(offsets, last))};
  }
  const ArrayRef<u16> pattern = vector_pattern_of(load);
  Value* farthest = early_.getInt64(*max_element(pattern));
  require(early_.CreateICmpUGE(last, farthest));
  Value* starts = body.CreateSub(
      offsets,
      body.CreateZExt(ConstantDataVector::get(body.getContext(), pattern), offsets->getType()));
  Value* start = lesser(body, body.CreateExtractElement(starts, loop_.first_active_in_batch()),
                        early_.CreateTrunc(early_.CreateSub(last, farthest), early_.getInt32Ty()));
  inliner_.doubt(body.CreateICmpNE(starts, body.CreateVectorSplat(loop_.batch.size, start)));
  return {.first = first,
          .distances = {body.CreateZExt(start, body.getInt64Ty())},
          .pattern = to_vector(pattern)};
}

std::optional<FixedLayout> Accesses::fixed_layout_of(const Operation& load) {
  if (load.layout == Layout::strided) return FixedLayout(around_.frame, loop_, load.stride);
  if (load.layout != Layout::wave_pattern) return std::nullopt;
  return FixedLayout(around_.frame, loop_, patterns_[load.pattern]);
}

ArrayRef<u16> Accesses::vector_pattern_of(const Operation& load) const {
  return ArrayRef(patterns_[load.pattern]).take_front(loop_.batch.size);
}

// If its address has one.
void Accesses::expect_high_dword(const Operation& load, Value* expected) {
  if (const Place high = load.operands[1].place) {
    inliner_.doubt(loop_.body.CreateICmpNE(inliner_.in_all_lanes(rows_.read(high)),
                                           inliner_.in_all_lanes(expected)));
  }
}

// Gives the lowest number that the address's low row would then hold.
Value* Accesses::expect_distances(const Operation& load, const FixedLayout& layout) {
  Builder& body = loop_.body;
  const Place low = load.operands[0].place;
  Value* leader = loop_.first_active_lane();
  Value* lowest =
      early_.CreateSub(loop_.load_lane(low.first, leader), layout.distance_of(early_, leader));
  Value* expected = body.CreateAdd(inliner_.in_all_lanes(lowest), layout.distances_in_batch());
  inliner_.doubt(body.CreateICmpNE(inliner_.in_all_lanes(rows_.read(low)), expected));
  return lowest;
}

Value* Accesses::kept_within(Value* offsets, Value* last) {
  Value* kept = lesser(loop_.body, offsets,
                       inliner_.in_all_lanes(early_.CreateTrunc(last, early_.getInt32Ty())));
  inliner_.doubt(loop_.body.CreateICmpNE(kept, offsets));
  return kept;
}

// Its low bits, as a number of 64.
Value* Accesses::read(const Operand& operand, unsigned bits) {
  return early_.CreateZExt(
      early_.CreateZExtOrTrunc(around_.slots.read(early_, operand), early_.getIntNTy(bits)),
      early_.getInt64Ty());
}

// Of a Region in WaveMemory.
Accesses::Bounds Accesses::bounds_at(std::size_t offset) {
  const auto member = [&](std::size_t within) {
    return early_.CreateLoad(early_.getInt64Ty(), around_.frame.in_memory(offset + within));
  };
  return {member(offsetof(Region, base)), member(offsetof(Region, size))};
}

Value* Accesses::holds(Bounds bounds, Value* first, u32 bytes) {
  Value* offset = early_.CreateSub(first, bounds.base);
  return early_.CreateAnd(
      early_.CreateICmpULE(offset, bounds.size),
      early_.CreateICmpULE(early_.CreateAdd(offset, early_.getInt64(bytes)), bounds.size));
}

// It tries the remembered region itself, and leaves any other to the emulator.
Accesses::Bounds Accesses::require_region(const Operation& access, Value* first, u32 bytes) {
  Frame& frame = around_.frame;
  const std::size_t remembered =
      offsetof(WaveMemory, remembered_regions) + sizeof(Region) * access.region_hint;
  BasicBlock* elsewhere = frame.new_block();
  BasicBlock* inside = frame.new_block();
  early_.CreateCondBr(holds(bounds_at(remembered), first, bytes), inside, elsewhere,
                      MDBuilder(early_.getContext()).createLikelyBranchWeights());
  early_.SetInsertPoint(elsewhere);
  auto* type = FunctionType::get(
      early_.getInt8Ty(),
      {early_.getPtrTy(), early_.getInt64Ty(), early_.getInt32Ty(), early_.getInt32Ty()}, false);
  CallInst* is_found = early_.CreateCall(
      type, frame.load_hook(offsetof(Hooks, reach)),
      {frame.wave(), first, early_.getInt32(bytes), early_.getInt32(access.region_hint)});
  is_found->setCallingConv(CallingConv::PreserveMost);
  early_.CreateCondBr(early_.CreateIsNotNull(is_found), inside, around_.refused);
  early_.SetInsertPoint(inside);
  if (access.is_store) {
    Value* is_writable = frame.in_memory(remembered + offsetof(Region, is_writable));
    require(early_.CreateIsNotNull(early_.CreateLoad(early_.getInt8Ty(), is_writable)));
  }
  return bounds_at(remembered);
}

// As the interpreter's prefetch_ahead, but not for an address that has not moved.
void Accesses::prefetch(const Operation& access, Value* first, u32 bytes) {
  Value* last = around_.frame.in_memory(offsetof(WaveMemory, last_addresses) +
                                        sizeof(u64) * access.region_hint);
  Value* stride = early_.CreateSub(first, early_.CreateLoad(early_.getInt64Ty(), last));
  BasicBlock* moves = around_.frame.new_block();
  BasicBlock* done = around_.frame.new_block();
  early_.CreateCondBr(early_.CreateIsNull(stride), done, moves);
  early_.SetInsertPoint(moves);
  early_.CreateStore(first, last);
  Value* ahead = early_.CreateIntToPtr(
      early_.CreateAdd(first, early_.CreateMul(stride, early_.getInt64(prefetch_distance))),
      early_.getPtrTy());
  const u32 most_bytes = span_of(16, 16);
  for (u32 offset = 0; offset < std::min(bytes, most_bytes); offset += cache_line_bytes) {
    // For reading, into every level of the cache, as data.
    early_.CreateIntrinsic(Intrinsic::prefetch, {early_.getPtrTy()},
                           {early_.CreatePtrAdd(ahead, early_.getInt64(offset)), early_.getInt32(0),
                            early_.getInt32(3), early_.getInt32(1)});
  }
  early_.CreateBr(done);
  early_.SetInsertPoint(done);
}

void Accesses::require(Value* condition) {
  around_.frame.require(early_, condition, around_.refused);
}

// From the first byte of the first lane to the last of the last.
u32 Accesses::span_of(u32 stride, u32 bytes) const {
  return stride * (around_.frame.shape.lane_count - 1) + bytes;
}

}  // namespace wavekiln::emu::jit
