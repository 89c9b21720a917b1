// The usual conversions between f32 and the floats of 8 bits, in 32-bit arithmetic. Each gives
// exactly what `decode` and `encode` do, in a fraction of their time.
#pragma once

#include "emu/semantics/float_format.h"

namespace wavekiln::emu::sem {

struct ByteFloats {
  FloatFormat format;
  bool saturates = false;
  u32 first_bit = 0;  // Of those that are read.
};

// These two give the bits of f32s.

inline u32 widen_byte(u32 bytes, Uniform<ByteFloats> how) {
  const FloatFormat format = how.value.format;
  const u32 code = bytes >> how.value.first_bit & 0xff;
  const f32 value = decode_byte(format, code);
  const bool is_infinity = format.specials == FloatFormat::Specials::ieee &&
                           (code & 0x7f) == format.largest_finite() + 1;
  return bits_of(is_finite(value) || is_infinity ? value : static_cast<f32>(default_nan));
}

inline u64 widen_two_bytes(u32 bytes, Uniform<ByteFloats> how) {
  return widen_byte(bytes, how) | u64{widen_byte(bytes >> 8, how)} << 32;
}

// `size` is the rounded magnitude, as a code that may be too large.
inline u32 byte_code(f32 x, u32 size, const ByteFloats& how) {
  using enum FloatFormat::Specials;
  const FloatFormat format = how.format;
  const u32 largest = format.largest_finite();
  const u32 limit = how.saturates ? largest : format.overflow_code(0);
  const u32 least_with_sign = format.specials == nan_for_negative_zero ? 1 : 0;
  const u32 sign = size >= least_with_sign ? sign_bit(x) >> 24 : 0;
  return is_nan(x) ? format.nan_code(0x80) : sign | std::min(size, limit);
}

// To nearest even.
inline u32 narrow_to_byte(f32 x, const ByteFloats& how) {
  const u32 spare_bits = Format<f32>::fraction_bits - how.format.fraction_bits;
  const u32 least = bits_of(power_of_two<f32>(how.format.least_exponent()));
  const u32 whole = magnitude_bits(x);

  const u32 rebiased = whole - least + Format<f32>::smallest_normal;
  const u32 normal =
      (rebiased + (1U << (spare_bits - 1)) - 1 + (rebiased >> spare_bits & 1)) >> spare_bits;
  // The last place of this number is that of the format's denormals, so adding it rounds.
  const u32 anchor = least + spare_bits * Format<f32>::smallest_normal;
  const u32 denormal = bits_of(magnitude(x) + from_bits<f32>(anchor)) - anchor;
  return byte_code(x, whole < least ? denormal : normal, how);
}

inline u32 narrow_to_byte_at_random(f32 x, u32 random, Uniform<ByteFloats> how) {
  const FloatFormat format = how.value.format;
  const u32 spare_bits = Format<f32>::fraction_bits - format.fraction_bits;
  const u32 least = bits_of(power_of_two<f32>(format.least_exponent()));
  const u32 whole = magnitude_bits(x);
  // Of these two parts of the code, a denormal has only the first, and that has spare bits too.
  const auto low = static_cast<i32>(from_bits<f32>(std::min(whole, least)) *
                                    power_of_two<f32>(23 - format.least_exponent()));
  const u32 high = std::max(whole, least) - least;
  return byte_code(x, (low + high + (random >> (32 - spare_bits))) >> spare_bits, how.value);
}

inline u32 narrow_to_two_bytes(f32 low, f32 high, Uniform<ByteFloats> how) {
  return narrow_to_byte(low, how.value) | narrow_to_byte(high, how.value) << 8;
}

}  // namespace wavekiln::emu::sem
