// The usual conversions between f32 and the floats of 8 bits, in 32-bit arithmetic. Each gives
// exactly what `decode` and `encode` do, in a fraction of their time.
#pragma once

#include "emu/semantics/float_format.h"

namespace wavekiln::emu::sem {

struct FromBytes {
  FloatFormat format;
  u8 first_bit = 0;  // Of those that are read.
};

// These two give the bits of f32s.

inline u32 widen_byte(u32 bytes, Uniform<FromBytes> how) {
  const FloatFormat format = how.value.format;
  const u32 code = bytes >> how.value.first_bit & 0xff;
  const f32 value = decode_byte(format, code);
  const bool is_infinity = format.specials == FloatFormat::Specials::ieee &&
                           (code & 0x7f) == format.largest_finite() + 1;
  return bits_of(is_finite(value) || is_infinity ? value : static_cast<f32>(default_nan));
}

inline u64 widen_two_bytes(u32 bytes, Uniform<FromBytes> how) {
  return widen_byte(bytes, how) | u64{widen_byte(bytes >> 8, how)} << 32;
}

// What narrowing needs of a format, worked out beforehand. Otherwise the compiler would mix these
// choices with those of each lane.
struct ToBytes {
  ToBytes(FloatFormat format, bool saturates)
      : spare_bits(Format<f32>::fraction_bits - format.fraction_bits),
        largest_code(saturates ? format.largest_finite() : format.overflow_code(0)),
        nan_code(format.nan_code(0x80)),
        least_signed_code(format.specials == FloatFormat::Specials::nan_for_negative_zero ? 1 : 0),
        least_exponent(format.least_exponent()) {}

  // `size` is the rounded magnitude, as a code that may be too large.
  [[nodiscard]] u32 code(f32 x, u32 size) const {
    const u32 limited = std::min<u32>(size, largest_code);
    const u32 sign = sign_bit(x) >> 24 & (limited + 0x80 - least_signed_code);
    return is_nan(x) ? nan_code : sign | limited;
  }

  u8 spare_bits = 0, largest_code = 0, nan_code = 0, least_signed_code = 0;
  i32 least_exponent = 0;
};

// To nearest even.
inline u32 narrow_to_byte(f32 x, const ToBytes& to) {
  const u32 least = bits_of(power_of_two<f32>(to.least_exponent));
  // The last place of this number is that of the result, so adding it rounds.
  const u32 binade = std::clamp(bits_of(x) & Format<f32>::infinity, least, bits_of(0x1p64F));
  const u32 anchor = binade + to.spare_bits * Format<f32>::smallest_normal;
  const u32 units = bits_of(magnitude(x) + from_bits<f32>(anchor)) - anchor;
  return to.code(x, ((binade - least) >> to.spare_bits) + units);
}

inline u32 narrow_to_byte_at_random(f32 x, u32 random, Uniform<ToBytes> how) {
  const ToBytes& to = how.value;
  const u32 least = bits_of(power_of_two<f32>(to.least_exponent));
  const u32 whole = magnitude_bits(x);
  // Of these two parts of the code, a denormal has only the first, and that has spare bits too.
  const auto low = static_cast<i32>(from_bits<f32>(std::min(whole, least)) *
                                    power_of_two<f32>(23 - to.least_exponent));
  const u32 high = std::max(whole, least) - least;
  return to.code(x, (low + high + (random >> (32 - to.spare_bits))) >> to.spare_bits);
}

inline u32 narrow_to_two_bytes(f32 low, f32 high, Uniform<ToBytes> how) {
  return narrow_to_byte(low, how.value) | narrow_to_byte(high, how.value) << 8;
}

}  // namespace wavekiln::emu::sem
