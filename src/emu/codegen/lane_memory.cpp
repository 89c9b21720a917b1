#include "emu/codegen/lane_memory.h"

#include <llvm/Analysis/VectorUtils.h>

#include "emu/codegen/windows.h"

namespace wavekiln::emu::jit {
namespace {

using namespace llvm;

Value* pointer_at(LaneLoop& loop, const LaneAddresses& addresses, Value* distance, u32 byte) {
  Builder& body = loop.body;
  Value* first = loop.early.CreateIntToPtr(addresses.first, body.getPtrTy());
  return body.CreatePtrAdd(body.CreatePtrAdd(first, distance),
                           body.getInt64(addresses.offset + byte));
}

// To a byte of what one lane of the batch reaches.
Value* pointer_to_lane(LaneLoop& loop, const LaneAddresses& addresses, unsigned lane, u32 byte) {
  if (!addresses.pattern.empty())
    return pointer_at(loop, addresses, addresses.distances[0], addresses.pattern[lane] + byte);
  if (!addresses.distances.empty())
    return pointer_at(loop, addresses, addresses.distances[lane], byte);
  Value* distance = loop.body.CreateMul(loop.batch.first, loop.body.getInt64(addresses.stride));
  return pointer_at(loop, addresses, distance, lane * addresses.stride + byte);
}

// Each element that is picked goes into a dword of its own, which takes the host one shuffle.
Value* picked_as_dwords(Builder& body, Value* window, ArrayRef<int> picks, bool is_signed) {
  const unsigned bits = window->getType()->getScalarSizeInBits();
  const unsigned parts = 32 / bits;
  const int zero = static_cast<int>(cast<FixedVectorType>(window->getType())->getNumElements());
  SmallVector<int, 64> mask(picks.size() * parts, zero);
  for (const auto [lane, pick] : enumerate(picks))
    mask[lane * parts + (is_signed ? parts - 1 : 0)] = pick;
  Value* dwords = body.CreateBitCast(
      body.CreateShuffleVector(window, Constant::getNullValue(window->getType()), mask),
      FixedVectorType::get(body.getInt32Ty(), picks.size()));
  return is_signed ? body.CreateAShr(dwords, 32 - bits) : dwords;
}

Value* load_windows(LaneLoop& loop, const LaneAddresses& addresses, ArrayRef<Window> windows,
                    Elements elements, u32 byte) {
  Builder& body = loop.body;
  Type* element = body.getIntNTy(8 * elements.bytes);
  Value* lanes = PoisonValue::get(FixedVectorType::get(body.getInt32Ty(), loop.batch.size));
  for (const auto& [start, width, picks] : windows) {
    Value* from = pointer_at(loop, addresses, addresses.distances[0], start + byte);
    Value* loaded = body.CreateAlignedLoad(FixedVectorType::get(element, width), from, Align(1));
    SmallVector<int, 16> blend;
    for (const auto [lane, pick] : enumerate(picks))
      blend.push_back(static_cast<int>(pick == PoisonMaskElem ? lane : picks.size() + lane));
    lanes = body.CreateShuffleVector(
        lanes, picked_as_dwords(body, loaded, picks, elements.is_signed), blend);
  }
  return lanes;
}

// Shuffles each four elements of two vectors alike, which a host does without crossing its lanes.
Value* within_fours(Builder& body, Value* a, Value* b, std::array<int, 4> choices) {
  const int size = static_cast<int>(cast<FixedVectorType>(a->getType())->getNumElements());
  SmallVector<int, 64> mask;
  for (int first = 0; first < size; first += 4) {
    for (const int choice : choices) mask.push_back(first + choice % 4 + choice / 4 * size);
  }
  return body.CreateShuffleVector(a, b, mask);
}

// Each lane's dwords are loaded together, and then transposed.
Dwords load_neighbouring_dwords(LaneLoop& loop, const LaneAddresses& addresses, unsigned count) {
  Builder& body = loop.body;
  std::array<Value*, 4> every_fourth{};
  for (unsigned first = 0; first < 4; ++first) {
    SmallVector<Value*, 16> lanes;
    for (unsigned lane = first; lane < loop.batch.size; lane += 4) {
      Value* own = body.CreateAlignedLoad(FixedVectorType::get(body.getInt32Ty(), count),
                                          pointer_to_lane(loop, addresses, lane, 0), Align(1));
      lanes.push_back(body.CreateShuffleVector(own, createSequentialMask(0, count, 4 - count)));
    }
    every_fourth[first] = concatenateVectors(body, lanes);
  }
  Dwords dwords;
  for (unsigned index = 0; index < count; ++index) {
    const int half = index < 2 ? 0 : 2;
    const auto mixed = [&](unsigned first) {
      return within_fours(body, every_fourth[first], every_fourth[first + 1],
                          {half, half + 4, half + 1, half + 5});
    };
    const int pair = index % 2 == 0 ? 0 : 2;
    dwords.push_back(within_fours(body, mixed(0), mixed(2), {pair, pair + 1, pair + 4, pair + 5}));
  }
  return dwords;
}

}  // namespace

// Through memory, which takes the host fewer steps than extracting each does.
SmallVector<Value*, 16> lane_by_lane(Frame& frame, LaneLoop& loop, Value* dwords) {
  Builder& body = loop.body;
  Value* buffer = frame.new_variable(dwords->getType());
  body.CreateStore(dwords, buffer, /*isVolatile=*/true);
  SmallVector<Value*, 16> distances;
  for (unsigned lane = 0; lane < loop.batch.size; ++lane) {
    Value* own = body.CreateLoad(body.getInt32Ty(),
                                 body.CreateConstGEP1_32(body.getInt32Ty(), buffer, lane), true);
    distances.push_back(body.CreateZExt(own, body.getInt64Ty()));
  }
  return distances;
}

Dwords load_lanes(LaneLoop& loop, const LaneAddresses& addresses, Elements elements) {
  Builder& body = loop.body;
  const bool is_regular = addresses.distances.empty();
  const bool is_uniform = is_regular && addresses.stride == 0;
  const bool is_contiguous = is_regular && addresses.stride == elements.bytes;
  const std::vector<Window> windows = windows_over(addresses.pattern, elements.bytes);
  // Each takes about two shuffles for each dword, where a lane by itself would take one in all.
  const bool by_windows =
      !windows.empty() && 2 * windows.size() * elements.count <= loop.batch.size;
  if (!is_uniform && !is_contiguous && !by_windows && elements.count > 1 &&
      addresses.dword_stride == 4)
    return load_neighbouring_dwords(loop, addresses, elements.count);

  Type* element = body.getIntNTy(8 * elements.bytes);
  const auto extended = [&](Builder& builder, Value* value) {
    return builder.CreateIntCast(value, value->getType()->getWithNewBitWidth(32),
                                 elements.is_signed);
  };
  Dwords dwords;
  for (u32 index = 0; index < elements.count; ++index) {
    const u32 byte = index * addresses.dword_stride;
    if (is_uniform) {
      Builder& early = loop.early;
      Value* from = early.CreatePtrAdd(early.CreateIntToPtr(addresses.first, early.getPtrTy()),
                                       early.getInt64(addresses.offset + byte));
      dwords.push_back(extended(early, early.CreateAlignedLoad(element, from, Align(1))));
      continue;
    }
    if (by_windows) {
      dwords.push_back(load_windows(loop, addresses, windows, elements, byte));
      continue;
    }
    auto* type = FixedVectorType::get(element, loop.batch.size);
    Value* lanes = PoisonValue::get(type);
    for (unsigned lane = 0; lane < (is_contiguous ? 1 : loop.batch.size); ++lane) {
      Value* from = pointer_to_lane(loop, addresses, lane, byte);
      lanes = is_contiguous ? body.CreateAlignedLoad(type, from, Align(1))
                            : body.CreateInsertElement(
                                  lanes, body.CreateAlignedLoad(element, from, Align(1)), lane);
    }
    dwords.push_back(extended(body, lanes));
  }
  return dwords;
}

void store_side_by_side(LaneLoop& loop, const LaneAddresses& addresses, const Dwords& dwords) {
  Builder& body = loop.body;
  Value* lanes = dwords.size() == 1 ? dwords.front()
                                    : body.CreateShuffleVector(
                                          concatenateVectors(body, dwords),
                                          createInterleaveMask(loop.batch.size, dwords.size()));
  Type* stored = lanes->getType()->getWithNewBitWidth(8 * addresses.stride / dwords.size());
  body.CreateAlignedStore(body.CreateTrunc(lanes, stored), pointer_to_lane(loop, addresses, 0, 0),
                          Align(1));
}

void store_as_rows(LaneLoop& loop, const LaneAddresses& addresses, const Dwords& dwords) {
  Builder& body = loop.body;
  for (u32 byte = 0; Value* dword : dwords) {
    Value* to =
        pointer_to_lane(loop, addresses, 0, std::exchange(byte, byte + addresses.dword_stride));
    Value* old = body.CreateAlignedLoad(dword->getType(), to, Align(1));
    body.CreateAlignedStore(body.CreateSelect(loop.batch.active, dword, old), to, Align(1));
  }
}

}  // namespace wavekiln::emu::jit
