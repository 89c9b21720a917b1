// The three helpers around the Newton-Raphson steps of an exact division. The first scales the
// operands by a power of two so that no step overflows or meets a denormal, the second undoes that
// in the last step, and the third supplies the special cases.
//
// The manuals' pseudocode has slips here with which the compiler's sequence would not divide;
// docs/accuracy.md lists them.
#pragma once

#include "emu/semantics/transcendental.h"

namespace wavekiln::emu::sem {

template <Float F>
inline constexpr int division_shift = sizeof(F) == 4 ? 64 : 128;

// `x` is one of the other two. The flag says that the quotient will need scaling back.
template <Float F>
Flagged<F> division_scale(F x, F denominator, F numerator) {
  constexpr int largest_gap = sizeof(F) == 4 ? 96 : 768;
  constexpr int tiny_exponent = sizeof(F) == 4 ? 23 : 53;
  constexpr F reciprocal_limit = power_of_two<F>(Format<F>::bias - 1);
  const F up = x * power_of_two<F>(division_shift<F>);
  const F down = x * power_of_two<F>(-division_shift<F>);
  const bool reciprocal_is_denormal = magnitude_bits(denominator) > bits_of(reciprocal_limit);
  const int gap = biased_exponent(numerator) - biased_exponent(denominator);
  const bool quotient_is_denormal =
      gap <= 1 - Format<F>::bias ||
      magnitude(numerator) * reciprocal_limit < magnitude(denominator);

  if (is_zero(numerator) || is_zero(denominator))
    return {-std::numeric_limits<F>::quiet_NaN(), true};
  if (gap >= largest_gap) return {x == denominator ? up : x, true};
  if (is_denormal(denominator)) return {up, false};
  if (reciprocal_is_denormal && quotient_is_denormal) return {x == denominator ? down : x, true};
  if (reciprocal_is_denormal) return {down, false};
  if (quotient_is_denormal) return {x == numerator ? up : x, true};
  return {biased_exponent(numerator) <= tiny_exponent ? up : x, false};
}

// The size of the quotient so far tells which way it was scaled. Scaling comes before rounding.
template <Float F>
F division_last_step(F a, F b, F quotient, Flag was_scaled) {
  const F unscaled = fused_multiply_add(a, b, quotient);
  if (!was_scaled.is_set) return unscaled;
  using Wide = std::conditional_t<sizeof(F) == 4, f64, __float128>;
  const bool is_large = biased_exponent(quotient) > Format<F>::bias;
  const F factor = power_of_two<F>(is_large ? division_shift<F> : -division_shift<F>);
  // Scaling is exact unless the result is denormal. A wider sum would be rounded twice.
  if (magnitude_bits(unscaled * factor) > Format<F>::smallest_normal) return unscaled * factor;
  return static_cast<F>((Wide{a} * b + quotient) * factor);
}

// Every special case has the result that IEEE division gives.
template <Float F>
F division_fixup(F quotient, F denominator, F numerator) {
  const int gap = biased_exponent(numerator) - biased_exponent(denominator);
  const bool underflows = gap < -Format<F>::bias - Format<F>::fraction_bits;
  if ((sizeof(F) > 2 && underflows) || is_zero(numerator) || is_zero(denominator) ||
      !is_finite(numerator) || !is_finite(denominator)) {
    return numerator / denominator;
  }
  const Bits<F> sign = sign_bit(numerator) ^ sign_bit(denominator);
  // Whether an overflow gives infinity is up to the rounding mode.
  const F huge = power_of_two<F>(Format<F>::bias);
  if (sizeof(F) > 2 && !is_finite(quotient)) return from_bits<F>(bits_of(huge) | sign) * huge;
  return from_bits<F>(magnitude_bits(quotient) | sign);
}

// The compilers' whole sequence.
template <Float F>
F refined_quotient(F numerator, F denominator) {
  const auto [over, was_scaled] = division_scale(numerator, denominator, numerator);
  const F under = division_scale(denominator, denominator, numerator).value;
  F inverse = reciprocal(under);
  for (int step = 0; step < (sizeof(F) == 8 ? 2 : 1); ++step)
    inverse = std::fma(std::fma(-under, inverse, F{1}), inverse, inverse);
  F near = over * inverse;
  if (sizeof(F) == 4) near = std::fma(std::fma(-under, near, over), inverse, near);
  near = division_last_step(std::fma(-under, near, over), inverse, near, {was_scaled});
  return division_fixup(near, denominator, numerator);
}

}  // namespace wavekiln::emu::sem
