// How each generation adds a few products to a sum, in its matrix and dot instructions.
//
// From CDNA 3 and RDNA 3 on this is not IEEE arithmetic: the terms are aligned to the largest, lose
// their low bits, and are added as integers. No manual says how. The rules here were inferred from
// cards by others; docs/accuracy.md has the sources.
//
// All is worked out in f64, where a product and a sum of aligned terms are exact, and where
// infinities and NaNs look after themselves.
#pragma once

#include <array>

#include "emu/semantics/float_format.h"
#include "emu/semantics/floating.h"

namespace wavekiln::emu::sem {

// Far enough below all others to be ignored, and near enough for its powers to be f64s.
inline constexpr int exponent_of_zero = -300;

// The exponent field's, so a denormal's is that of the smallest normal number.
inline int stored_exponent(f64 x, int least) {
  return x == 0 ? exponent_of_zero : std::min(std::max(leading_exponent(x), least), 128);
}

struct Factors {
  f64 a;
  f64 b;
  int exponent;  // The sum of the two stored ones.

  [[nodiscard]] f64 product() const { return a * b; }
};

// Calls the function with 0 to Count - 1, without a loop that could keep a caller from vectorising.
template <unsigned Count>
[[gnu::always_inline]] inline void repeat(auto function) {
#pragma unroll
  for (unsigned index = 0; index < Count; ++index) [[clang::always_inline]]
    function(index);
}

// These round to a multiple of 2^grid.
inline f64 cut_at(f64 x, int grid) {
  return __builtin_elementwise_trunc(x * power_of_two<f64>(-grid)) * power_of_two<f64>(grid);
}
inline f64 floor_at(f64 x, int grid) {
  return __builtin_elementwise_floor(x * power_of_two<f64>(-grid)) * power_of_two<f64>(grid);
}
inline f64 round_at(f64 x, int grid) {
  return __builtin_elementwise_roundeven(x * power_of_two<f64>(-grid)) * power_of_two<f64>(grid);
}

// The largest exponent among `Count` terms that are `Stride` apart.
template <unsigned Count, unsigned Stride = 1>
[[gnu::always_inline]] inline int top_exponent(const Factors* terms) {
  int top = 2 * exponent_of_zero;
  repeat<Count>([&](unsigned index) { top = std::max(top, terms[index * Stride].exponent); });
  return top;
}

// Each of the following has `terms`, the number of products that it takes at a time, and `add`.

// f32 and f64 everywhere.
template <Float F>
struct FusedChain {
  static constexpr unsigned terms = 1;

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 sum) {
    return std::fma(static_cast<F>(term->a), static_cast<F>(term->b), static_cast<F>(sum));
  }
};

template <unsigned Terms, bool Saturates = false>
struct Integers {
  static constexpr unsigned terms = Terms;

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 sum) {
    repeat<Terms>([&](unsigned index) { sum += term[index].product(); });
    return Saturates ? std::min<f64>(std::max<f64>(sum, INT32_MIN), INT32_MAX) : sum;
  }
};

// CDNA 1, and for want of better knowledge CDNA 4 and 5.
template <unsigned Terms>
struct RoundedOnce {
  static constexpr unsigned terms = Terms;

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 sum) {
    return static_cast<f32>(Integers<Terms>::add(term, sum));
  }
};

// CDNA 2: a tree of f32 additions that flush denormals.
template <unsigned Terms>
struct Pairwise {
  static constexpr unsigned terms = Terms;

  template <unsigned Count>
  [[gnu::always_inline]] static f32 tree(const Factors* term) {
    if constexpr (Count == 1) {
      return flush(static_cast<f32>(term->product()));
    } else {
      return flush(tree<Count / 2>(term) + tree<Count / 2>(term + Count / 2));
    }
  }

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 sum) {
    return flush(flush(static_cast<f32>(sum)) + tree<Terms>(term));
  }
};

// With two groups, which is for 8-bit floats, even and odd terms are first added apart.
template <unsigned Terms, unsigned Groups = 1>
struct Cdna3 {
  static constexpr unsigned terms = Terms;

  [[gnu::always_inline]] static f64 group_sum(const Factors* term) {
    const int grid = top_exponent<Terms / Groups, Groups>(term) - 24;
    f64 units = 0;
    repeat<Terms / Groups>([&](unsigned index) {
      const f64 product = term[index * Groups].product();
      const f64 limited = magnitude(product) < 0x1p128 ? product : product * HUGE_VAL;
      units += __builtin_elementwise_trunc(limited * power_of_two<f64>(-grid));
    });
    return units * power_of_two<f64>(grid);
  }

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 sum) {
    const int top = top_exponent<Terms>(term);
    f64 products = group_sum(term);
    if constexpr (Groups == 2)
      products = floor_at(products, top - 24) + floor_at(group_sum(term + 1), top - 24);

    const int own = std::max(stored_exponent(sum, -126), -126);
    const int largest = std::max(top, own);
    const bool is_dropped = Groups == 2 && own < largest - 25 && is_finite(sum);
    const f64 total =
        floor_at(products, largest - 32) + floor_at(is_dropped ? 0 : sum, largest - 24) + 0.0;
    const f64 cut = floor_at(total, std::max(leading_exponent(total), -126) - 31);
    return is_nan(cut) ? default_nan : static_cast<f32>(cut);
  }
};

// What the two RDNA generations share. `Sum` is the format of the sum.
template <unsigned Terms, FloatFormat Sum>
struct RdnaRules {
  static constexpr unsigned terms = Terms;
  static constexpr bool is_f16 = Sum == format::f16;
  static constexpr u32 nan_code = is_f16                ? 0xffc7'a000
                                  : Sum == format::bf16 ? 0xfffd'0000
                                                        : 0xffc0'0a3d;

  [[gnu::always_inline]] static int grid_for(const Factors* term, f64 sum, int least) {
    return std::max(top_exponent<Terms>(term) - 24,
                    std::max(stored_exponent(sum, least), least) - 26);
  }

  // A bf16 is cut from the f32. A zero is never negative.
  [[gnu::always_inline]] static f64 rounded(f64 total) {
    if constexpr (is_f16) return f32{narrow<f16>(total)} + 0.0;
    const u32 bits = bits_of(static_cast<f32>(total) + 0.0F);
    return from_bits<f32>(Sum == format::bf16 ? bits & 0xffff'0000 : bits);
  }

  // A NaN among the factors is answered with a code of its own, and with 8 bits so is any that
  // the products make.
  [[gnu::always_inline]] static f64 with_nans(const Factors* term, f64 sum, f64 result,
                                              bool has_8_bit_factors = false) {
    bool has_nan = false;
    f64 products = 0;
    repeat<Terms>([&](unsigned index) {
      has_nan |= __builtin_isunordered(term[index].a, term[index].b);
      products += term[index].product();
    });
    if (is_nan(sum) && !is_nan(products)) return quiet(sum);
    if (!has_nan && !is_nan(result)) return result;
    return has_nan || has_8_bit_factors ? from_bits<f32>(nan_code) : default_nan;
  }
};

// A term of the other sign than the sum's is complemented, not negated, so it is one unit too
// large.
template <FloatFormat Sum>
struct Rdna3 : RdnaRules<2, Sum> {
  using Rules = RdnaRules<2, Sum>;

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 given) {
    const f64 sum = magnitude(given) < 0x1p-126 ? given * 0 : given;
    const int grid = Rules::grid_for(term, sum, Rules::is_f16 ? -14 : exponent_of_zero);
    f64 total = cut_at(sum, grid);
    bool is_empty = sum == 0;
    repeat<2>([&](unsigned index) {
      const f64 product = term[index].product();
      const f64 excess = sign_bit(product) != sign_bit(sum) ? power_of_two<f64>(grid) : 0;
      total += cut_at(product, grid) + std::copysign(excess, product);
      is_empty &= product == 0;
    });
    if (!Rules::is_f16) total = round_at(total, std::max(leading_exponent(total), -200) - 23);
    const bool is_zero = is_empty || magnitude(total) < 0x1p-126;
    return Rules::with_nans(term, given, is_zero ? 0 : Rules::rounded(total));
  }
};

// Neighbouring terms are first added in groups: of two, or of four if the factors have 8 bits.
template <unsigned Terms, unsigned Group, FloatFormat Sum = format::f32>
struct Rdna4 : RdnaRules<Terms, Sum> {
  using Rules = RdnaRules<Terms, Sum>;

  [[gnu::always_inline]] static f64 add(const Factors* term, f64 sum) {
    constexpr int least = Sum.least_exponent();
    const int grid = Rules::grid_for(term, sum, least);
    const bool is_dropped = grid > least && magnitude(sum) < power_of_two<f64>(grid);
    f64 total = floor_at(is_dropped ? 0 : sum, grid);
    repeat<Terms / Group>([&](unsigned group) {
      const Factors* first = term + group * Group;
      const int own_grid = top_exponent<Group>(first) - 24;
      f64 part = 0;
      repeat<Group>([&](unsigned index) { part += floor_at(first[index].product(), own_grid); });
      total += floor_at(part, grid);
    });
    return Rules::with_nans(term, sum, Rules::rounded(total), Group == 4);
  }
};

// Element `index` of a register.
template <FloatFormat Element, bool Flushes>
[[gnu::always_inline]] inline f64 element_of(u32 packed, unsigned index) {
  const u32 bits = packed >> index * Element.bits();
  if constexpr (Element == format::f16) return f32{from_bits<f16>(bits)};
  if constexpr (Element != format::bf16) return decode(Element, bits);
  const auto value = from_bits<f32>(bits << 16);
  return Flushes ? flush(value) : value;
}

// A dot instruction that adds as `Model` does. `Sum` is u16 for a bf16.
template <class Model, class Sum, FloatFormat A, FloatFormat B = A, bool FlushesBf16 = false>
Sum dot_by(u32 a, u32 b, Sum sum) {
  std::array<Factors, Model::terms> terms;
  repeat<Model::terms>([&](unsigned index) {
    const f64 x = element_of<A, FlushesBf16>(a, index);
    const f64 y = element_of<B, FlushesBf16>(b, index);
    terms[index] = {
        x, y, stored_exponent(x, A.least_exponent()) + stored_exponent(y, B.least_exponent())};
  });
  if constexpr (std::same_as<Sum, u16>) {
    const f64 result = Model::add(terms.data(), element_of<format::bf16, false>(sum, 0));
    return bits_of(static_cast<f32>(result)) >> 16;
  } else {
    [[clang::always_inline]] return static_cast<Sum>(
        static_cast<f32>(Model::add(terms.data(), f32{sum})));
  }
}

}  // namespace wavekiln::emu::sem
