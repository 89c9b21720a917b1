// Logic, shifts and bit fields. Counts and bit numbers use only as many low bits as T needs.
#pragma once

#include "emu/semantics/types.h"

namespace wavekiln::emu::sem {

template <class T>
T bit_not(T a) {
  return ~a;
}
template <class T>
T bit_and(T a, T b) {
  return a & b;
}
template <class T>
T bit_or(T a, T b) {
  return a | b;
}
template <class T>
T bit_xor(T a, T b) {
  return a ^ b;
}
template <class T>
T nand(T a, T b) {
  return ~(a & b);
}
template <class T>
T nor(T a, T b) {
  return ~(a | b);
}
template <class T>
T xnor(T a, T b) {
  return ~(a ^ b);
}
template <class T>
T and_not(T a, T b) {
  return a & ~b;
}
template <class T>
T or_not(T a, T b) {
  return a | ~b;
}
template <class T>
T not_and(T a, T b) {
  return ~a & b;
}
template <class T>
T not_or(T a, T b) {
  return ~a | b;
}

inline u32 or3(u32 a, u32 b, u32 c) { return a | b | c; }
inline u32 xor3(u32 a, u32 b, u32 c) { return a ^ b ^ c; }
inline u32 and_or(u32 a, u32 b, u32 c) { return (a & b) | c; }
inline u32 shift_or(u32 a, u32 count, u32 c) { return (a << (count & 31)) | c; }
inline u32 blend(u32 mask, u32 ones, u32 zeros) { return (mask & ones) | (~mask & zeros); }

// Bit 4a + 2b + c of the table is the result for the bits a, b and c.
template <class T>
T by_truth_table(T a, T b, T c, Uniform<u32> table) {
  const auto entry = [&](u32 index) { return 0 - ((table.value >> index) & 1); };
  const auto pair = [&](u32 index) { return blend(c, entry(index + 1), entry(index)); };
  return blend(a, blend(b, pair(6), pair(4)), blend(b, pair(2), pair(0)));
}

inline u32 by_truth_table_of_two(u32 a, u32 b, Uniform<u32> table) {
  return by_truth_table(a, b, 0U, table);
}

// One step of a linear feedback shift register.
inline u32 next_random(u32 state) { return state << 1 ^ (state >> 31 != 0 ? 197 : 0); }

template <class T>
T first_if(T a, T b, Flag condition) {
  return condition.is_set ? a : b;
}
template <class T>
T second_if(T a, T b, Flag condition) {
  return condition.is_set ? b : a;
}

// Right shifts are arithmetic for signed T. The vector instructions take the count first.
template <class T>
T shift_left(T value, u32 count) {
  return value << (count % width<T>);
}
template <class T>
T shift_right(T value, u32 count) {
  return value >> (count % width<T>);
}
template <class T>
using ShiftCount = std::conditional_t<sizeof(T) == 2, u16, u32>;
template <class T>
T shift_left_reversed(ShiftCount<T> count, T value) {
  return shift_left(value, count);
}
template <class T>
T shift_right_reversed(ShiftCount<T> count, T value) {
  return shift_right(value, count);
}

// In halves, these two need no shuffling between rows.
inline u64 shift_left_in_halves(u32 count, u64 value) {
  const auto low = static_cast<u32>(value);
  const u32 shifted = shift_left(low, count);
  const u32 carried =
      shift_left(static_cast<u32>(value >> 32), count) + shift_right(low >> 1, ~count);
  const bool is_far = (count & 32) != 0;
  return (is_far ? 0 : shifted) | u64{is_far ? shifted : carried} << 32;
}

template <class High>
u64 shift_right_in_halves(u32 count, std::conditional_t<std::is_signed_v<High>, i64, u64> value) {
  const auto high = static_cast<High>(value >> 32);
  const u32 shifted = shift_right(high, count);
  const u32 carried =
      shift_right(static_cast<u32>(value), count) + shift_left(bits_of(high) << 1, ~count);
  const u32 filling = high >> 31 >> 1;
  const bool is_far = (count & 32) != 0;
  return (is_far ? shifted : carried) | u64{is_far ? filling : shifted} << 32;
}

inline u32 align_bits(u32 high, u32 low, u32 count) {
  return __builtin_elementwise_fshr(high, low, count);
}
inline u32 align_bytes(u32 high, u32 low, u32 count) { return align_bits(high, low, count * 8); }

template <class T>
T field_mask(u32 size, u32 offset) {
  return shift_left<T>(shift_left<T>(1, size) - 1, offset);
}

// The low `size` bits, with their sign if T has one. `size` is at most T's width.
template <class T>
T keep_low(T value, u32 size) {
  const u32 spare = width<T> - size;
  return size == 0 ? 0 : shift_right(static_cast<T>(shift_left(bits_of(value), spare)), spare);
}

template <class T>
T extract_field(T value, u32 offset, u32 size) {
  return keep_low(shift_right(value, offset), size & 31);
}

// The scalar form packs the size into bits 22:16 of the offset.
template <class T>
T extract_packed_field(T value, u32 field) {
  const u32 size = (field >> 16) & 0x7f;
  return keep_low(shift_right(value, field), size < width<T> ? size : width<T>);
}

template <class T>
T set_bit(T value, u32 bit) {
  return value | shift_left<T>(1, bit);
}
template <class T>
T clear_bit(T value, u32 bit) {
  return value & ~shift_left<T>(1, bit);
}
template <class T>
bool is_bit_set(T value, u32 bit) {
  return (shift_right(value, bit) & 1) != 0;
}
template <class T>
bool is_bit_clear(T value, u32 bit) {
  return !is_bit_set(value, bit);
}
template <class T>
T reverse_bits(T value) {
  return __builtin_elementwise_bitreverse(value);
}

template <class T>
u32 count_ones(T value) {
  return std::popcount(value);
}
template <class T>
u32 count_zeros(T value) {
  return count_ones<T>(~value);
}
inline u32 count_ones_add(u32 value, u32 sum) { return count_ones(value) + sum; }

// The searches give -1 when there is no such bit.
template <class T>
i32 first_one(T value) {
  return value == 0 ? -1 : std::countr_zero(value);
}
template <class T>
i32 first_zero(T value) {
  return first_one<T>(~value);
}
template <class T>
i32 leading_zeros(T value) {
  return value == 0 ? -1 : std::countl_zero(value);
}
template <class T>
i32 leading_signs(T value) {
  return leading_zeros(bits_of<T>(value < 0 ? ~value : value));
}

// Counts the mask's bits that belong to lower lanes. `First` is the lane of its bit 0.
template <u32 First>
u32 count_lower_lanes(u32 mask, u32 sum, LaneId lane) {
  if (lane.value < First) return sum;
  const u32 lower = lane.value - First;
  return count_ones(lower < 32 ? mask & ((1U << lower) - 1) : mask) + sum;
}

// Bit n says whether bits 4n to 4n+3 hold a one.
template <class T>
T quad_mask(T value) {
  T mask = 0;
  for (u32 quad = 0; quad < width<T> / 4; ++quad)
    mask |= T{((value >> 4 * quad) & 15) != 0} << quad;
  return mask;
}

template <class T>
T whole_quads(T value) {
  constexpr T lowest_of_each = ~T{0} / 15;
  return ((value | value >> 1 | value >> 2 | value >> 3) & lowest_of_each) * 15;
}

inline u64 double_bits(u32 value) {
  u64 doubled = 0;
  for (u32 bit = 0; bit < 32; ++bit) doubled |= u64{(value >> bit) & 1} * 3 << 2 * bit;
  return doubled;
}

// Takes the half that starts at the given bit of each.
template <u32 Low, u32 High>
u32 pack_halves(u32 a, u32 b) {
  return ((a >> Low) & 0xffff) | (b >> High) << 16;
}

// These two give masks of whole bytes.

inline u32 spread_top_bits(u32 bytes) { return (bytes >> 7 & 0x0101'0101) * 0xff; }

// For a `least` from 1 to 128.
inline u32 bytes_at_least(u32 least, u32 bytes) {
  return spread_top_bits(((bytes & 0x7f7f'7f7f) + (0x80 - least) * 0x0101'0101) | bytes);
}

// Each selector byte picks one of the eight bytes, the sign of a half, or a constant.
inline u32 permute_bytes(u32 high, u32 low, u32 selectors) {
  const u32 signs = spread_top_bits(selectors << 4);
  const u32 indices = blend(signs, selectors << 1 | 0x0101'0101, selectors);
  const auto pick = [&](u32 at) {
    const u32 index = indices >> at;
    return (((index & 4) != 0 ? high : low) >> index % 4 * 8 & 0xff) << at;
  };
  const u32 picked = pick(0) | pick(8) | pick(16) | pick(24);
  return (blend(signs, spread_top_bits(picked), picked) & ~bytes_at_least(12, selectors)) |
         bytes_at_least(13, selectors);
}

}  // namespace wavekiln::emu::sem
