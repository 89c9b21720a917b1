// Integer arithmetic. It wraps unless a function says otherwise.
#pragma once

#include <algorithm>

#include "emu/semantics/types.h"

namespace wavekiln::emu::sem {

template <class T, class From>
constexpr T saturate(From value) {
  return static_cast<T>(
      std::clamp<From>(value, std::numeric_limits<T>::min(), std::numeric_limits<T>::max()));
}

template <class T>
T move(T value) {
  return value;
}
template <class T>
T add(T a, T b) {
  return a + b;
}
template <std::integral T>
T subtract(T a, T b) {
  return a - b;
}
template <std::integral T>
T subtract_reversed(T a, T b) {
  return b - a;
}
template <class T>
T add_saturating(T a, T b) {
  return __builtin_elementwise_add_sat(a, b);
}
template <class T>
T subtract_saturating(T a, T b) {
  return __builtin_elementwise_sub_sat(a, b);
}
template <class T>
T subtract_reversed_saturating(T a, T b) {
  return subtract_saturating(b, a);
}

inline u32 add3(u32 a, u32 b, u32 c) { return a + b + c; }
inline u32 xor_add(u32 a, u32 b, u32 c) { return (a ^ b) + c; }
inline u32 shift_add(u32 a, u32 count, u32 c) { return (a << (count & 31)) + c; }
inline u32 add_shift(u32 a, u32 b, u32 count) { return (a + b) << (count & 31); }

// Most addresses go through this. In halves, it needs no shuffling between rows.
inline u64 shift_add_wide(u64 a, u32 count, u64 c) {
  const auto a_low = static_cast<u32>(a);
  const u32 low = (a_low << (count & 7)) + static_cast<u32>(c);
  const u32 high = (static_cast<u32>(a >> 32) << (count & 7)) + (a_low >> 25 >> (7 - (count & 7))) +
                   static_cast<u32>(c >> 32);
  return low | u64{low < static_cast<u32>(c) ? high + 1 : high} << 32;
}

// The flag is the carry or borrow for unsigned T, and the overflow for signed T.
template <class T>
Flagged<T> add_flagged(T a, T b) {
  const T sum = from_bits<T>(bits_of(a) + bits_of(b));
  return {sum, std::is_signed_v<T> ? ((sum ^ a) & (sum ^ b)) >> (width<T> - 1) != 0 : sum < a};
}

template <class T>
Flagged<T> subtract_flagged(T a, T b) {
  const T rest = from_bits<T>(bits_of(a) - bits_of(b));
  return {rest, std::is_signed_v<T> ? ((a ^ b) & (a ^ rest)) >> (width<T> - 1) != 0 : b > a};
}

inline Flagged<u32> subtract_reversed_flagged(u32 a, u32 b) { return subtract_flagged(b, a); }

inline Flagged<u32> add_with_carry(u32 a, u32 b, Flag carry) {
  const u32 partial = a + b;
  const u32 sum = partial + (carry.is_set ? 1 : 0);
  return {sum, partial < a || sum < partial};
}

inline Flagged<u32> subtract_with_borrow(u32 a, u32 b, Flag borrow) {
  const u32 partial = a - b;
  const u32 rest = partial - (borrow.is_set ? 1 : 0);
  return {rest, b > a || rest > partial};
}

inline Flagged<u32> subtract_reversed_with_borrow(u32 a, u32 b, Flag borrow) {
  return subtract_with_borrow(b, a, borrow);
}

// Gives `Limit` where the unsigned operation carries or borrows.
template <auto Operation, u32 Limit, class... Carry>
Flagged<u32> limited(u32 a, u32 b, Carry... carry) {
  const Flagged<u32> result = Operation(a, b, carry...);
  return {result.flag ? Limit : result.value, result.flag};
}

template <u32 Count>
Flagged<u32> shift_add_flagged(u32 a, u32 b) {
  const u64 sum = (u64{a} << Count) + b;
  return {static_cast<u32>(sum), sum >> 32 != 0};
}

template <std::integral T>
T multiply(T a, T b) {
  return static_cast<T>(static_cast<u32>(a) * static_cast<u32>(b));
}

inline u64 multiply_wide(u64 a, u64 b) { return a * b; }

template <class T>
u32 multiply_high(T a, T b) {
  using Wide = std::conditional_t<std::is_signed_v<T>, i64, u64>;
  return static_cast<u32>((Wide{a} * Wide{b}) >> 32);
}

// The low 24 bits, with their sign if T has one.
template <class T>
T low24(T value) {
  return static_cast<T>(bits_of(value) << 8) >> 8;
}

template <class T>
u32 multiply24(T a, T b) {
  return bits_of(low24(a)) * bits_of(low24(b));
}
template <class T>
u32 multiply24_high(T a, T b) {
  return multiply_high(low24(a), low24(b));
}
template <class T>
u32 multiply24_add(T a, T b, u32 c) {
  return multiply24(a, b) + c;
}

template <class T>
T multiply24_add_saturating(T a, T b, T c) {
  return saturate<T>(i64{low24(a)} * low24(b) + c);
}

template <class T>
T multiply24_saturating(T a, T b) {
  return multiply24_add_saturating<T>(a, b, 0);
}

template <class Sum, class Factor>
Sum multiply_add(Factor a, Factor b, Sum c) {
  return static_cast<Sum>(static_cast<u32>(a) * static_cast<u32>(b) + static_cast<u32>(c));
}

template <class Sum, class Factor>
Sum multiply_add_saturating(Factor a, Factor b, Sum c) {
  return saturate<Sum>(i64{a} * b + c);
}

// The flag is bit 64 of the exact sum.
template <class Sum, class Factor>
Flagged<Sum> multiply_add_wide(Factor a, Factor b, Sum c) {
  const Sum product = Sum{a} * Sum{b};
  const auto [sum, overflowed] = add_flagged(product, c);
  return {sum, overflowed != (std::is_signed_v<Sum> && bits_of(sum) >> 63 != 0)};
}

template <class Sum, class Factor>
Flagged<Sum> multiply_add_wide_saturating(Factor a, Factor b, Sum c) {
  return {add_saturating<Sum>(Sum{a} * Sum{b}, c), multiply_add_wide(a, b, c).flag};
}

// As in v_minmax, which is the larger of the third and of the smaller of the first two.
template <class T, T (*First)(T, T), T (*Second)(T, T)>
T one_then_other(T a, T b, T c) {
  return Second(First(a, b), c);
}

template <std::integral T>
T min(T a, T b) {
  return std::min(a, b);
}
template <std::integral T>
T max(T a, T b) {
  return std::max(a, b);
}
template <std::integral T>
T min3(T a, T b, T c) {
  return min(min(a, b), c);
}
template <std::integral T>
T max3(T a, T b, T c) {
  return max(max(a, b), c);
}
template <std::integral T>
T median(T a, T b, T c) {
  return max(min(a, b), min(max(a, b), c));
}

// The flag says that the first was chosen.
template <class T>
Flagged<T> min_flagged(T a, T b) {
  return {min(a, b), a < b};
}
template <class T>
Flagged<T> max_flagged(T a, T b) {
  return {max(a, b), a >= b};
}

inline u32 absolute(i32 value) { return value < 0 ? 0 - bits_of(value) : value; }
inline u32 absolute_difference(u32 a, u32 b) { return absolute(static_cast<i32>(a - b)); }

template <class To, class From>
To extend(From value) {
  return value;
}

// Both are shifted, and become the two bytes of the result.
template <class Byte>
u16 shift_into_bytes(i32 low, i32 high, u32 count) {
  const auto byte = [&](i32 value) { return bits_of(saturate<Byte>(value >> (count & 31))); };
  return byte(low) | byte(high) << 8;
}

template <class From>
i32 sign_extend(u32 value) {
  return static_cast<From>(value);  // NOLINT(bugprone-signed-char-misuse)
}

}  // namespace wavekiln::emu::sem
