// When no sum of products needs more bits than an f32 has, nothing is cut or rounded, and so the
// generations' ways of adding all give what plain arithmetic does. RDNA 3's is the one exception.
// The small whole numbers that libraries' tests multiply are such a case. With a few bits more, as
// floats of 8 bits often need, each step is rounded but still nothing is cut.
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
  // The exponent of the least such power.
  [[nodiscard]] int lowest_bit() const {
    return leading_exponent(f64{from_bits<f32>(below_grain)}) + 1;
  }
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

// Whether each step of the model gives what Uncut does.
template <class Model>
bool add_up_uncut(FactorExtent a, FactorExtent b, unsigned depth, Extent sums) {
  constexpr int widest = ordinary::widest_sum_exponent;
  constexpr f64 with_rounding = 1 + 0x1p-16;
  const f64 of_a = a.extent.bound(a.least_exponent);
  const f64 of_b = b.extent.bound(b.least_exponent);
  const int top = leading_exponent(of_a) + leading_exponent(of_b);
  const int highest = leading_exponent((sums.bound() + depth * of_a * of_b) * with_rounding);
  const int lowest = std::min(sums.lowest_bit(), a.extent.lowest_bit() + b.extent.lowest_bit());
  return lowest >= std::max({top - 24, highest - Model::bits_below_sum, -widest}) &&
         highest < widest;
}

// Such sums are exact in an f64. A zero is never negative.
template <unsigned Terms>
struct Uncut {
  static constexpr unsigned terms = Terms;

  [[gnu::always_inline]] static u32 add(const ordinary::Pair* term, u32 sum) {
    f64 total = from_bits<f32>(sum);
    repeat<Terms>([&](unsigned index) {
#pragma clang fp contract(fast)
      total += f64{term[index].a} * f64{term[index].b};
    });
    return bits_of(static_cast<f32>(total) + 0.0F);
  }
};

}  // namespace wavekiln::emu::sem
