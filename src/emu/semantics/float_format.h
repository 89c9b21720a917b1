// Floating-point formats as data, for the many narrow ones that the host has no type for. Every
// number in them is an f64 too.
#pragma once

#include <algorithm>
#include <cmath>
#include <optional>
#include <string_view>

#include "emu/semantics/float_bits.h"
#include "isa/opcode_info.h"

namespace wavekiln::emu::sem {

struct FloatFormat {
  enum class Specials : u8 {
    ieee,
    one_nan,                // The largest code of either sign. There is no infinity.
    nan_for_negative_zero,  // Nor here.
    none,
  };

  u8 exponent_bits = 0;
  u8 fraction_bits = 0;
  Specials specials = Specials::ieee;

  bool operator==(const FloatFormat&) const = default;

  [[nodiscard]] constexpr u32 bits() const { return 1 + exponent_bits + fraction_bits; }
  [[nodiscard]] constexpr u32 sign() const { return 1U << (bits() - 1); }
  // Of a normal number.
  [[nodiscard]] constexpr int least_exponent() const {
    return (specials == Specials::nan_for_negative_zero ? 1 : 2) - (1 << (exponent_bits - 1));
  }
  [[nodiscard]] constexpr u32 largest_finite() const {
    if (specials == Specials::ieee) return sign() - (1U << fraction_bits) - 1;
    return sign() - (specials == Specials::one_nan ? 2 : 1);
  }
  // For a number that is too large. Both take the bit of its sign.
  [[nodiscard]] constexpr u32 overflow_code(u32 own_sign) const {
    if (specials == Specials::nan_for_negative_zero) return sign();
    return own_sign | (largest_finite() + (specials == Specials::none ? 0 : 1));
  }
  [[nodiscard]] constexpr u32 nan_code(u32 own_sign) const {
    return overflow_code(own_sign) | (specials == Specials::ieee ? 1U << (fraction_bits - 1) : 0);
  }
};

namespace format {
using enum FloatFormat::Specials;
inline constexpr FloatFormat f64{11, 52}, f32{8, 23}, xf32{8, 10}, f16{5, 10}, bf16{8, 7};
inline constexpr FloatFormat fp8{4, 3, one_nan}, bf8{5, 2};
inline constexpr FloatFormat fp8_fnuz{4, 3, nan_for_negative_zero},
    bf8_fnuz{5, 2, nan_for_negative_zero};
inline constexpr FloatFormat fp6{2, 3, none}, bf6{3, 2, none}, fp4{2, 1, none};
// It is stored without its sign.
inline constexpr FloatFormat e5m3{5, 3, one_nan};
}  // namespace format

// Empty for an integer.
constexpr std::optional<FloatFormat> format_of(isa::Element type, bool has_fnuz) {
  switch (type) {
    case isa::Element::f64: return format::f64;
    case isa::Element::f32: return format::f32;
    case isa::Element::xf32: return format::xf32;
    case isa::Element::f16: return format::f16;
    case isa::Element::bf16: return format::bf16;
    case isa::Element::fp8: return has_fnuz ? format::fp8_fnuz : format::fp8;
    case isa::Element::bf8: return has_fnuz ? format::bf8_fnuz : format::bf8;
    case isa::Element::fp6: return format::fp6;
    case isa::Element::bf6: return format::bf6;
    case isa::Element::fp4: return format::fp4;
    default: return std::nullopt;
  }
}

// The NaN that the hardware makes when it has none to pass on.
inline constexpr f64 default_nan = -std::numeric_limits<f64>::quiet_NaN();

// Of the leading bit. It is -1023 for zero, and 1024 for what is not finite.
inline int leading_exponent(f64 x) { return biased_exponent(x) - Format<f64>::bias; }

// For formats of up to 32 bits.
inline f64 decode(FloatFormat format, u32 code) {
  using enum FloatFormat::Specials;
  const u32 size = code & (format.sign() - 1);
  const bool is_negative = (code & format.sign()) != 0;
  if (format.specials == nan_for_negative_zero && is_negative && size == 0) return default_nan;
  if (size > format.largest_finite()) {
    const bool is_infinity = format.specials == ieee && size == format.largest_finite() + 1;
    return is_infinity ? (is_negative ? -HUGE_VAL : HUGE_VAL) : default_nan;
  }
  const u32 binades = std::max(size >> format.fraction_bits, 1U) - 1;
  const u32 units = size - (binades << format.fraction_bits);
  const f64 value =
      static_cast<i32>(units) *
      power_of_two<f64>(format.least_exponent() + static_cast<int>(binades) - format.fraction_bits);
  return is_negative ? -value : value;
}

// Quicker ways for formats of 8 bits. The second gives an infinity for a NaN too.
inline f32 decode_finite_byte(FloatFormat format, u32 code) {
  const auto least = power_of_two<f32>(format.least_exponent());
  const auto normal =
      from_bits<f32>(((code & 0x7f) << (23 - format.fraction_bits)) + bits_of(least / 2));
  const f32 denormal = 2 * normal - least;
  return from_bits<f32>(bits_of(denormal < normal ? denormal : normal) | code >> 7 << 31);
}

inline f32 decode_byte(FloatFormat format, u32 code) {
  const bool is_special =
      (code & 0x7f) > format.largest_finite() ||
      (format.specials == FloatFormat::Specials::nan_for_negative_zero && code == 0x80);
  return is_special ? from_bits<f32>(Format<f32>::infinity | code >> 7 << 31)
                    : decode_finite_byte(format, code);
}

// The OCP's E8M0, in the low byte.
inline f64 scale_of(u32 bits) {
  const auto exponent = static_cast<u8>(bits);
  return exponent == 0xff ? default_nan : power_of_two<f64>(exponent - 127);
}

struct Encoding {
  // If so, the top bits of `random` are added to an f32's spare fraction bits, which are then
  // dropped. Otherwise rounding is to nearest even.
  bool is_stochastic = false;
  u32 random = 0;
  bool saturates = false;
};

inline u32 encode(FloatFormat format, f64 x, Encoding how = {}) {
  using enum FloatFormat::Specials;
  const u32 sign = sign_bit(x) != 0 ? format.sign() : 0;
  const u32 largest = format.largest_finite();
  if (is_nan(x)) return format.nan_code(sign);

  const int exponent = std::clamp(leading_exponent(x), format.least_exponent(), 200);
  const f64 exact =
      std::min(magnitude(x) * power_of_two<f64>(format.fraction_bits - exponent), 0x1p30);
  const int spare_bits = 23 - format.fraction_bits;
  const f64 units = how.is_stochastic ? exact + static_cast<i32>(how.random >> (32 - spare_bits)) *
                                                    power_of_two<f64>(-spare_bits)
                                      : __builtin_elementwise_roundeven(exact);
  const u32 size = (bits_of(exponent - format.least_exponent()) << format.fraction_bits) +
                   static_cast<i32>(units);
  if (size > largest) return how.saturates ? sign | largest : format.overflow_code(sign);
  return size == 0 && format.specials == nan_for_negative_zero ? 0 : sign | size;
}

}  // namespace wavekiln::emu::sem
