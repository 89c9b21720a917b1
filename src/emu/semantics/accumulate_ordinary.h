// The sums of accumulate.h in 32-bit arithmetic, of which a host's vector holds twice as much.
// Each gives exactly what its namesake there does, for the numbers that it says it is for.
#pragma once

#include "emu/semantics/accumulate.h"
#include "emu/semantics/bitwise.h"

namespace wavekiln::emu::sem::ordinary {

struct Pair {
  f32 a;
  f32 b;
};

// Each of the following has `terms` and `add`, which takes and gives the bits of a register. One
// that aligns its terms is also given the largest exponent among them.

// For factors of up to 8 bits, whose products add up exactly in an f32.
template <unsigned Terms>
struct Integers {
  static constexpr unsigned terms = Terms;
  static constexpr bool aligns = false;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, int /*top*/) {
    f32 products = 0;
    repeat<Terms>([&](unsigned index) {
#pragma clang fp contract(fast)
      products += term[index].a * term[index].b;
    });
    return sum + static_cast<i32>(products);
  }
};

// For any numbers. The compiler drops the widening wherever it makes no difference.
template <class Model>
struct Widened {
  static constexpr unsigned terms = Model::terms;
  static constexpr bool aligns = false;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, int /*top*/) {
    std::array<Factors, terms> wide;
    repeat<terms>([&](unsigned index) { wide[index] = {term[index].a, term[index].b, 0}; });
    return bits_of(static_cast<f32>(Model::add(wide.data(), from_bits<f32>(sum))));
  }
};

// Within these exponents, no step of the following overflows or underflows.
inline constexpr int least_factor_exponent = -40;
inline constexpr int greatest_factor_exponent = 23;
inline constexpr int widest_sum_exponent = 100;

// For f16 and bf16 factors and a sum that are zero or within those exponents. If every product is
// zero, `top` is less than any other could make it.
template <unsigned Terms>
struct Cdna3 {
  static constexpr unsigned terms = Terms;
  static constexpr bool aligns = true;

  // 2^exponent, with no 64-bit step.
  [[gnu::always_inline]] static f32 power(int exponent) {
    return from_bits<f32>(bits_of(exponent + 127) << 23);
  }

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum_bits, int given_top) {
    const auto sum = from_bits<f32>(sum_bits);
    const int top = std::max(given_top, 2 * least_factor_exponent);
    const f32 to_units = power(24 - top);
    i32 units = 0;
    repeat<Terms>([&](unsigned index) {
      units += static_cast<i32>(term[index].a * term[index].b * to_units);
    });

    // The total is whole + fraction / 256, in units of 2^(largest - 24).
    const int largest = std::max(top, biased_exponent(sum) - 127);
    const int gap = largest - top;
    const i32 whole = (units >> std::min(gap, 31)) +
                      static_cast<i32>(__builtin_elementwise_floor(sum * power(24 - largest)));
    const u32 fraction = bits_of(units >> std::min(std::max(gap - 8, 0), 31))
                         << (8 - std::min(gap, 8));
    // It keeps 32 bits, rounding down. Then one addition of two exact parts rounds it to nearest.
    u32 dropped = bits_of(whole ^ (whole >> 31)) >> 24;
    repeat<3>([&](unsigned step) { dropped |= dropped >> (1U << step); });
    const i32 low = (whole & 0xff) << 8 | from_bits<i32>(fraction & 0xff & ~dropped);
    const f32 total = static_cast<f32>(whole >> 8) * 0x1p16F + static_cast<f32>(low);
    // Given a condition, the compiler would load the terms only where it holds, with gathers.
    const u32 has_only_zeros = (given_top - top) >> 31;
    return blend(has_only_zeros, bits_of(sum + 0.0F), bits_of(total * power(largest - 32)));
  }
};

}  // namespace wavekiln::emu::sem::ordinary
