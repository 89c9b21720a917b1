// When no sum of products needs more bits than an f32 has, nothing is cut or rounded, and so the
// generations' ways of adding all give what plain arithmetic does. RDNA 3's is the one exception.
// The small whole numbers that libraries' tests multiply are such a case.
#pragma once

#include "emu/semantics/accumulate_ordinary.h"

namespace wavekiln::emu::sem {

// Where some f32s have their bits. Of 12, -3 and 0.25, the largest is 12 and the grain at most
// 0.25.
struct Extent {
  // Both are the bits of an f32. Taking one off puts the grain of a zero above all others.
  u32 largest = 0;
  u32 below_grain = Format<f32>::infinity - 1;

  [[gnu::always_inline]] static Extent of(u32 number) {
    const u32 size = number & ~Format<f32>::sign;
    // That leaves the lowest bit that is set. Of a power of two, it may leave only a part.
    return {size, bits_of(from_bits<f32>(size) - from_bits<f32>(size & (size - 1))) - 1};
  }

  [[gnu::always_inline]] void include(Extent other) {
    largest = std::max(largest, other.largest);
    below_grain = std::min(below_grain, other.below_grain);
  }

  // A denormal is aligned as if it were the least normal number of its format.
  [[nodiscard]] f64 bound(int least_exponent = -126) const {
    return from_bits<f32>(std::max(largest, bits_of(power_of_two<f32>(least_exponent))));
  }

  // Each of the numbers is a multiple of a power of two that is at least this.
  [[nodiscard]] f64 grain() const { return from_bits<f32>(below_grain + 1); }
};

// For sums that stay within the bound, and are multiples of the grain.
inline bool is_exact_in_f32(f64 bound, f64 grain) {
  constexpr int widest = ordinary::widest_sum_exponent;
  return bound < grain * 0x1p23 && bound < power_of_two<f64>(widest) &&
         grain >= power_of_two<f64>(-widest);
}

struct FactorExtent {
  Extent extent;
  int least_exponent;  // Of its format.
};

inline bool add_up_exactly(FactorExtent a, FactorExtent b, unsigned depth, Extent sums) {
  const f64 products = a.extent.bound(a.least_exponent) * b.extent.bound(b.least_exponent);
  return is_exact_in_f32(sums.bound() + depth * products,
                         std::min(sums.grain(), a.extent.grain() * b.extent.grain()));
}

}  // namespace wavekiln::emu::sem
