// Floating-point arithmetic. It rounds in the host's current mode and keeps denormals; lower/ sets
// that mode and flushes around these functions when the kernel's MODE register asks for it.
#pragma once

#include <algorithm>
#include <cmath>

#include "emu/semantics/float_bits.h"

namespace wavekiln::emu::sem {

// The hardware adds the negated operand, which turns a NaN's sign.
template <Float F>
F subtract(F a, F b) {
  return a - from_bits<F>(bits_of(b) ^ (is_nan(b) ? Format<F>::sign : 0));
}
template <Float F>
F subtract_reversed(F a, F b) {
  return subtract(b, a);
}

template <Float F>
F multiply(F a, F b) {
  return a * b;
}

template <Float F>
F fused_multiply_add(F a, F b, F c) {
  if constexpr (sizeof(F) == 2) {
    // The product is exact. The sum is rounded to odd, by the sign of what it lost.
    const f32 product = f32{a} * f32{b};
    const f32 sum = product + f32{c};
    const bool product_is_larger = magnitude(product) > magnitude(f32{c});
    const f32 lost =
        (product_is_larger ? f32{c} : product) - (sum - (product_is_larger ? product : f32{c}));
    const u32 toward_zero = bits_of(sum) - ((bits_of(lost) ^ bits_of(sum)) >> 31);
    return static_cast<f16>(__builtin_islessgreater(lost, 0.0F) ? from_bits<f32>(toward_zero | 1)
                                                                : sum);
  } else {
    return std::fma(a, b, c);
  }
}

// Rounds twice, and flushes denormals whatever the mode.
template <Float F>
F unfused_multiply_add(F a, F b, F c) {
  return flush<F>(flush<F>(flush(a) * flush(b)) + flush(c));
}

// Direct3D 9's rule: zero times anything is zero.
inline f32 legacy_multiply(f32 a, f32 b) { return a == 0 || b == 0 ? 0 : a * b; }

inline f32 legacy_multiply_add(f32 a, f32 b, f32 c) {
  return flush(flush(legacy_multiply(flush(a), flush(b))) + flush(c));
}

inline f32 legacy_fused_multiply_add(f32 a, f32 b, f32 c) {
  return a == 0 || b == 0 ? c : std::fma(a, b, c);
}

// Part of the lighting instruction of old shaders.
inline f32 multiply_if_lit(f32 a, f32 b, f32 c) {
  constexpr f32 lowest = std::numeric_limits<f32>::lowest();
  return b > lowest && c > 0 ? legacy_multiply(a, b) : lowest;
}

// An integer that orders like the number, with -0 below +0.
template <Float F>
auto rank(F x) {
  using Signed = std::make_signed_t<Bits<F>>;
  return static_cast<Signed>(sign_bit(x) != 0 ? ~magnitude_bits(x) : magnitude_bits(x));
}

// A quiet NaN loses to any number, and a signalling one wins.
template <Float F>
F choose(F a, F b, bool prefer_a) {
  if (is_signalling(a)) return quiet(a);
  if (is_signalling(b)) return quiet(b);
  if (is_nan(a)) return b;
  return is_nan(b) || prefer_a ? a : b;
}

template <Float F>
F min(F a, F b) {
  return choose(a, b, rank(a) < rank(b));
}
template <Float F>
F max(F a, F b) {
  return choose(a, b, rank(a) > rank(b));
}
template <Float F>
F min3(F a, F b, F c) {
  return min(min(a, b), c);
}
template <Float F>
F max3(F a, F b, F c) {
  return max(max(a, b), c);
}

// IEEE 754's minimumNumber and maximumNumber, in which any NaN loses to a number.
template <Float F>
F choose_number(F a, F b, bool prefer_a) {
  if (is_nan(b)) return quiet(a);
  return !is_nan(a) && prefer_a ? a : b;
}
template <Float F>
F min_number(F a, F b) {
  return choose_number(a, b, rank(a) < rank(b));
}
template <Float F>
F max_number(F a, F b) {
  return choose_number(a, b, rank(a) > rank(b));
}

// Its minimum and maximum, in which any NaN wins.
template <Float F>
F choose_nan(F a, F b, bool prefer_a) {
  if (is_signalling(a) || is_signalling(b)) return quiet(is_signalling(a) ? a : b);
  return is_nan(a) || (!is_nan(b) && prefer_a) ? a : b;
}
template <Float F>
F minimum(F a, F b) {
  return choose_nan(a, b, rank(a) < rank(b));
}
template <Float F>
F maximum(F a, F b) {
  return choose_nan(a, b, rank(a) > rank(b));
}

template <Float F, F (*Min)(F, F) = min<F>>
F median(F a, F b, F c) {
  if (is_nan(a) || is_nan(b) || is_nan(c)) return Min(Min(a, b), c);
  const F largest = max3(a, b, c);
  if (largest == a) return max(b, c);
  return largest == b ? max(a, c) : max(a, b);
}

template <Float F>
F floor(F x) {
  return quiet<F>(__builtin_elementwise_floor(x));
}
template <Float F>
F ceil(F x) {
  return quiet<F>(__builtin_elementwise_ceil(x));
}
template <Float F>
F truncate(F x) {
  return quiet<F>(__builtin_elementwise_trunc(x));
}
template <Float F>
F round_to_even(F x) {
  return quiet<F>(__builtin_elementwise_roundeven(x));
}

// Never 1, even where the subtraction rounds up to it.
template <Float F>
F fraction(F x) {
  const F rest = x - floor(x);
  return rest == 1 ? from_bits<F>(bits_of(rest) - 1) : rest;
}

// frexp's two results. Zeros, infinities and NaNs are their own mantissa, with exponent 0.
template <Float F>
F normalised(F x) {
  return is_denormal(x) ? x * power_of_two<F>(Format<F>::fraction_bits) : x;
}

template <Float F>
F mantissa(F x) {
  if (is_zero(x) || !is_finite(x)) return quiet(x);
  return from_bits<F>((bits_of(normalised(x)) & ~Format<F>::infinity) | bits_of<F>(0.5));
}

template <class Int, Float F>
Int exponent(F x) {
  if (is_zero(x) || !is_finite(x)) return 0;
  const int correction = is_denormal(x) ? Format<F>::fraction_bits : 0;
  return static_cast<Int>(biased_exponent(normalised(x)) - Format<F>::bias + 1 - correction);
}

template <Float F, class Int>
F scale_by_power_of_two(F x, Int power) {
  if constexpr (sizeof(F) == 8) {
    // A step down that has to round leaves so much of the power that nothing of x remains.
    int rest = std::clamp<int>(power, -3000, 3000);
#pragma unroll
    for (int count = 0; count < 2; ++count) {
      const int step = rest > 1023 ? 1023 : rest < -1022 ? -1022 + 53 : 0;
      x *= power_of_two<f64>(step);
      rest -= step;
    }
    return x * power_of_two<f64>(std::clamp(rest, -1022, 1023));
  } else {
    return narrow<F>(f64{x} * power_of_two<f64>(std::clamp<int>(power, -400, 400)));
  }
}

// The ten classes, from bit 0: signalling NaN, quiet NaN, then -inf up to +inf.
template <Float F>
bool is_in_class(F x, u32 classes) {
  // All of an f64 that matters fits a dword too.
  constexpr int dropped = std::max<int>(width<F> - 32, 0);
  const u32 size = static_cast<u32>(magnitude_bits(x) >> dropped) |
                   (dropped > 0 && static_cast<u32>(bits_of(x)) != 0 ? 1 : 0);
  const auto reaches = [&](Bits<F> bits) {
    return from_bits<i32>(size) >= static_cast<i32>(bits >> dropped);
  };
  constexpr Bits<F> infinity = Format<F>::infinity;
  const u32 finite = reaches(Format<F>::smallest_normal) ? 0x108 : size != 0 ? 0x90 : 0x60;
  const u32 special = reaches(infinity | Format<F>::quiet_bit) ? 2
                      : size == infinity >> dropped            ? 0x204
                                                               : 1;
  const bool is_negative = static_cast<u32>(bits_of(x) >> dropped) >> (width<F> - dropped - 1) != 0;
  return ((reaches(infinity) ? special : finite) & (is_negative ? 0x3f : 0x3c3) & classes) != 0;
}

// The same with a test for each class. That is longer, but of a constant the JIT keeps only the few
// that it asks for, as in the compiler's square root.
template <Float F>
bool is_in_known_class(F x, u32 classes) {
  const bool is_negative = sign_bit(x) != 0;
  const auto is_asked = [&](int if_negative, int if_positive) {
    return ((is_negative ? classes >> if_negative : classes >> if_positive) & 1) != 0;
  };
  const bool is_normal = is_finite(x) && biased_exponent(x) != 0;
  return (is_asked(0, 0) && is_signalling(x)) ||
         (is_asked(1, 1) && is_nan(x) && !is_signalling(x)) || (is_asked(2, 9) && is_infinite(x)) ||
         (is_asked(3, 8) && is_normal) || (is_asked(4, 7) && is_denormal(x)) ||
         (is_asked(5, 6) && is_zero(x));
}

}  // namespace wavekiln::emu::sem
