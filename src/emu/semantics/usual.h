// Some functions spend most of their time on cases that seldom come up. Each of those has a *guard*
// here, and a shorter function that gives the very same bits wherever the guard holds.
#pragma once

#include "emu/semantics/floating.h"

namespace wavekiln::emu::sem::usual {

// Minima, maxima and medians.

template <Float F>
bool are_numbers(F a, F b) {
  return !__builtin_isunordered(a, b);
}
inline bool are_three_numbers(f32 a, f32 b, f32 c) {
  return are_numbers(a, b) && are_numbers(c, c);
}

// The two choices differ only for zeros of both signs.
template <Float F>
F min(F a, F b) {
  return from_bits<F>(bits_of(a < b ? a : b) | bits_of(b < a ? b : a));
}
template <Float F>
F max(F a, F b) {
  return from_bits<F>(bits_of(a > b ? a : b) & bits_of(b > a ? b : a));
}

inline f32 min3(f32 a, f32 b, f32 c) { return min(min(a, b), c); }
inline f32 max3(f32 a, f32 b, f32 c) { return max(max(a, b), c); }

inline f32 median(f32 a, f32 b, f32 c) {
  const f32 largest = max3(a, b, c);
  return max(largest == a ? b : a, largest == a || largest == b ? c : b);
}

// Those of f16s take whole registers, since the compiler would pack halves into narrower vectors.

inline bool are_half_numbers(u32 a, u32 b) {
  return std::max(a << 17, b << 17) <= u32{Format<f16>::infinity} << 17;
}
inline bool are_three_half_numbers(u32 a, u32 b, u32 c) {
  return are_half_numbers(a, b) && are_half_numbers(c, c);
}

// Gives an integer that orders as the number in the top bits does. It is its own inverse.
inline i32 flip_negative(u32 bits) {
  return from_bits<i32>(bits ^ bits_of(from_bits<i32>(bits) >> 31) >> 1);
}

inline u32 min_of_halves(u32 a, u32 b) {
  return bits_of(flip_negative(std::min(flip_negative(a << 16), flip_negative(b << 16)))) >> 16;
}
inline u32 max_of_halves(u32 a, u32 b) {
  return bits_of(flip_negative(std::max(flip_negative(a << 16), flip_negative(b << 16)))) >> 16;
}
inline u32 min3_of_halves(u32 a, u32 b, u32 c) { return min_of_halves(min_of_halves(a, b), c); }
inline u32 max3_of_halves(u32 a, u32 b, u32 c) { return max_of_halves(max_of_halves(a, b), c); }

inline u32 median_of_halves(u32 a, u32 b, u32 c) {
  const u32 largest = max3_of_halves(a, b, c);
  const auto is_largest = [&](u32 x) {
    return (x ^ largest) << 16 == 0 || (x | largest) << 17 == 0;
  };
  return max_of_halves(is_largest(a) ? b : a, is_largest(a) || is_largest(b) ? c : b);
}

// Scaling.

template <Float F>
bool is_normal_power(F /*x*/, i32 power) {
  return power > -Format<F>::bias && power <= Format<F>::bias;
}
template <Float F>
F scale_by_power_of_two(F x, i32 power) {
  return x * power_of_two<F>(power);
}

// Division. The exponents of two moderate numbers are too near each other for it to scale them.

template <Float F>
bool is_moderate(F x) {
  constexpr u32 widest = sizeof(F) == 4 ? 47 : 383;
  constexpr u32 place = Format<F>::fraction_bits % 32 + 1;
  const auto top = static_cast<u32>(bits_of(x) >> (width<F> - 32));
  return (top << 1) - ((Format<F>::bias - widest) << place) < (2 * widest + 1) << place;
}

template <Float F>
bool divides_moderates(F /*x*/, F denominator, F numerator) {
  return is_moderate(denominator) && is_moderate(numerator);
}
template <Float F>
Flagged<F> division_scale(F x) {
  return {x, false};
}

inline bool was_not_scaled(Flag was_scaled) { return !was_scaled.is_set; }

template <Float F>
bool has_divided_moderates(F quotient, F denominator, F numerator) {
  return std::abs(quotient) < HUGE_VALF && divides_moderates(quotient, denominator, numerator);
}
template <Float F>
F division_fixup(F quotient, F denominator, F numerator) {
  return from_bits<F>(magnitude_bits(quotient) | (sign_bit(numerator) ^ sign_bit(denominator)));
}

// The whole sequence may round the wrong way in two cases. The least f32 numerators that it does
// not scale can leave a remainder that is cut, and a denormal f64 would need one more step.
template <Float F>
bool divides_exactly(F numerator, F denominator) {
  if constexpr (sizeof(F) == 4) return biased_exponent(numerator) != 24;
  const F size = std::abs(numerator / denominator);
  return !(size > 0 && size <= std::numeric_limits<F>::min());
}
template <Float F>
F refined_quotient(F numerator, F denominator) {
  return numerator / denominator;
}

// Roots. In refining that of a tiny number, the remainders could be denormal.

inline bool is_refinable(f64 x) {
  constexpr u64 least = bits_of(0x1p-900);
  return !(x > 0) || bits_of(x) - least < Format<f64>::infinity - least;
}
// The subtraction changes only a zero, whose root has to be a NaN.
inline f64 refined_root(f64 x) { return std::sqrt(x - 0x1p-1000); }

}  // namespace wavekiln::emu::sem::usual
