// The sums of accumulate.h in 32-bit arithmetic, of which a host's vector holds twice as much.
// Each gives exactly what its namesake there does, for the numbers that it says it is for.
#pragma once

#include "emu/semantics/accumulate.h"

namespace wavekiln::emu::sem::ordinary {

struct Pair {
  f32 a;
  f32 b;
};

// Each of the following has `terms` and `add`, which takes and gives the bits of a register. One
// that aligns its terms is also given 2 to the largest exponent among them, as bits.

// For factors of up to 8 bits, whose products add up exactly in an f32.
template <unsigned Terms>
struct Integers {
  static constexpr unsigned terms = Terms;
  static constexpr bool aligns = false;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, u32 /*top*/) {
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

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, u32 /*top*/) {
    std::array<Factors, terms> wide;
    repeat<terms>([&](unsigned index) { wide[index] = {term[index].a, term[index].b, 0}; });
    return bits_of(static_cast<f32>(Model::add(wide.data(), from_bits<f32>(sum))));
  }
};

// Within these exponents, no step of the following overflows or underflows.
inline constexpr int least_factor_exponent = -40;
inline constexpr int greatest_factor_exponent = 23;
inline constexpr int widest_sum_exponent = -2 * least_factor_exponent;

// For f16 and bf16 factors and a sum that are zero or within those exponents. If every product is
// zero, `top` is the least that any other could make it.
template <unsigned Terms>
struct Cdna3 {
  static constexpr unsigned terms = Terms;
  static constexpr bool aligns = true;
  static constexpr u32 doubling = 1 << 23;  // Of an f32's bits.

  // 2^24 / power.
  [[gnu::always_inline]] static f32 units_in(u32 power) {
    return from_bits<f32>((2 * 127 + 24) * doubling - power);
  }

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, u32 top) {
    i32 units = 0;
    repeat<Terms>([&](unsigned index) {
      units += static_cast<i32>(term[index].a * term[index].b * units_in(top));
    });

    // The total is whole + fraction / 256, in units of largest / 2^24. Products that are 31 or more
    // places down are all too small to change the sum.
    const u32 largest = std::max(top, sum & 0xff * doubling);
    const u32 gap = std::min((largest - top) / doubling, 31U);
    const i32 whole =
        (units >> gap) +
        static_cast<i32>(__builtin_elementwise_floor(from_bits<f32>(sum) * units_in(largest)));
    const u32 fraction = 2 * bits_of(units) << (31 - gap) >> 24;
    // It keeps 32 bits, rounding down. Then one addition of two exact parts rounds it to nearest.
    const u32 dropped = 0xffU >> std::countl_zero(bits_of(whole ^ (whole >> 31)) | 1);
    const auto low = from_bits<i32>((bits_of(whole) << 8 & 0xff00) | (fraction & ~dropped));
    const f32 total = static_cast<f32>(whole & ~0xff) + static_cast<f32>(low) * 0x1p-8F;
    return bits_of(total * from_bits<f32>(largest - 24 * doubling));
  }
};

}  // namespace wavekiln::emu::sem::ordinary
