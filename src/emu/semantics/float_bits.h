// What the three floating-point formats look like inside.
#pragma once

#include "emu/semantics/types.h"

namespace wavekiln::emu::sem {

template <Float F>
struct Format {
  static constexpr int fraction_bits = sizeof(F) == 2 ? 10 : std::numeric_limits<F>::digits - 1;
  static constexpr int bias = (1 << (width<F> - fraction_bits - 2)) - 1;
  static constexpr Bits<F> sign = Bits<F>{1} << (width<F> - 1);
  static constexpr Bits<F> smallest_normal = Bits<F>{1} << fraction_bits;
  static constexpr Bits<F> infinity = sign - smallest_normal;
  static constexpr Bits<F> quiet_bit = smallest_normal / 2;
};

template <Float F>
Bits<F> magnitude_bits(F x) {
  return bits_of(x) & (Format<F>::sign - 1);
}
template <Float F>
Bits<F> sign_bit(F x) {
  return bits_of(x) & Format<F>::sign;
}
template <Float F>
F magnitude(F x) {
  return from_bits<F>(magnitude_bits(x));
}
template <Float F>
int biased_exponent(F x) {
  return magnitude_bits(x) >> Format<F>::fraction_bits;
}

template <Float F>
bool is_zero(F x) {
  return magnitude_bits(x) == 0;
}
template <Float F>
bool is_denormal(F x) {
  return biased_exponent(x) == 0 && !is_zero(x);
}
template <Float F>
bool is_finite(F x) {
  return magnitude_bits(x) < Format<F>::infinity;
}
template <Float F>
bool is_infinite(F x) {
  return magnitude_bits(x) == Format<F>::infinity;
}
template <Float F>
bool is_nan(F x) {
  return magnitude_bits(x) > Format<F>::infinity;
}
template <Float F>
bool is_signalling(F x) {
  return is_nan(x) && (bits_of(x) & Format<F>::quiet_bit) == 0;
}

template <Float F>
F quiet(F x) {
  return is_nan(x) ? from_bits<F>(bits_of(x) | Format<F>::quiet_bit) : x;
}
template <Float F>
F flush(F x) {
  return biased_exponent(x) == 0 ? from_bits<F>(sign_bit(x)) : x;
}

// For an exponent that gives a normal number.
template <Float F>
constexpr F power_of_two(int exponent) {
  return from_bits<F>(static_cast<u64>(exponent + Format<F>::bias) << Format<F>::fraction_bits);
}

// Clears the low bits in `dropped`, and sets the next if any of them was set. A later rounding then
// sees no false tie.
template <std::integral T>
T round_to_odd(T bits, T dropped) {
  return (bits | ((bits & dropped) + dropped)) & ~dropped;
}

// Converts with one rounding. Hosts can only go from f64 to f16 through f32, so the first step
// rounds to odd.
template <Float F>
F narrow(f64 x) {
  if constexpr (sizeof(F) > 2) {
    return static_cast<F>(x);
  } else {
    constexpr u64 dropped =
        (u64{1} << (Format<f64>::fraction_bits - Format<f32>::fraction_bits)) - 1;
    return static_cast<f16>(static_cast<f32>(from_bits<f64>(round_to_odd(bits_of(x), dropped))));
  }
}

// A bf16 is the top half of an f32.
inline f32 from_bf16(u16 bits) { return from_bits<f32>(u32{bits} << 16); }
inline u16 to_bf16(f32 x) {
  const u32 bits = bits_of(quiet(x));
  return (is_nan(x) ? bits : bits + 0x7fff + ((bits >> 16) & 1)) >> 16;
}

}  // namespace wavekiln::emu::sem
