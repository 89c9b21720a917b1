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
// that aligns its terms does so in `groups`, and is also given the *top* of each: 2 to the largest
// exponent in it, as bits.

// For factors of up to 8 bits, whose products add up exactly in an f32. A sum that `Clamps` has to
// be within half the range of an i32, from where no instruction can reach its ends.
template <unsigned Terms, bool Clamps = false>
struct Integers {
  static constexpr bool clamps = Clamps;
  static constexpr unsigned terms = Terms;
  static constexpr unsigned groups = 0;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, const u32* /*tops*/) {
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
  static constexpr unsigned groups = 0;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, const u32* /*tops*/) {
    std::array<Factors, terms> wide;
    repeat<terms>([&](unsigned index) { wide[index] = {term[index].a, term[index].b, 0}; });
    return bits_of(static_cast<f32>(Model::add(wide.data(), from_bits<f32>(sum))));
  }
};

// Within these exponents, no step of the following overflows or underflows.
inline constexpr int least_factor_exponent = -40;
inline constexpr int greatest_factor_exponent = 23;
inline constexpr int widest_sum_exponent = -2 * least_factor_exponent;

// The rest are for factors of up to 16 bits and a sum that are zero or within those exponents. If
// every product of a group is zero, its top is the model's `top_of_zeros`.

inline constexpr u32 doubling = 1 << 23;  // Of an f32's bits.
inline constexpr u32 least_top = (127 + 2 * least_factor_exponent) * doubling;

// 2^Bits / power.
template <unsigned Bits = 24>
[[gnu::always_inline]] inline f32 units_in(u32 power) {
  return from_bits<f32>((2 * 127 + Bits) * doubling - power);
}

[[gnu::always_inline]] inline u32 power_below(u32 number) { return number & 0xff * doubling; }

// After 31 places, an i32 changes no more.
[[gnu::always_inline]] inline u32 places_between(u32 larger_power, u32 power) {
  return std::min((larger_power - power) / doubling, 31U);
}

[[gnu::always_inline]] inline i32 rounded_down(f32 x) {
  return static_cast<i32>(__builtin_elementwise_floor(x));
}

// The larger of a top, and the power of a sum that counts as `Places` smaller than it is.
template <unsigned Places>
[[gnu::always_inline]] inline u32 larger_power(u32 top, u32 of_sum) {
  return std::max<i32>(top, of_sum - Places * doubling);
}

// Whether the highest bit that is set in one number is as high as that in another.
[[gnu::always_inline]] inline bool reaches(i32 number, i32 other) {
  return (other & ~number) < number;
}

template <unsigned Terms, unsigned Groups = 1>
struct Cdna3 {
  static constexpr unsigned terms = Terms;
  static constexpr unsigned groups = Groups;
  static constexpr u32 top_of_zeros = least_top;
  static constexpr unsigned group_of(unsigned term) { return term % Groups; }

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, const u32* tops) {
    const u32 top = std::max(tops[0], tops[Groups - 1]);
    std::array<i32, Groups> parts{};
    repeat<Terms>([&](unsigned index) {
      const unsigned group = group_of(index);
      parts[group] += static_cast<i32>(term[index].a * term[index].b * units_in(tops[group]));
    });
    i32 units = 0;
    repeat<Groups>(
        [&](unsigned group) { units += parts[group] >> places_between(top, tops[group]); });

    // The total is whole + fraction / 2^31, in units of largest / 2^24. Products that are 31 or
    // more places down are all too small to change the sum.
    const u32 largest = larger_power<5>(top, power_below(sum));
    const u32 gap = places_between(largest, top);
    const f32 own = from_bits<f32>(sum) * units_in(largest);
    const i32 whole =
        (units >> gap) + (Groups == 2 && magnitude(own) < 0.5F ? 0 : rounded_down(own));
    const i32 fraction = bits_of(units) << (31 - gap) & INT32_MAX;
    // The card keeps 32 bits. Beside a fraction, `whole` has 26 or more, so that what is kept of
    // the fraction can only break a tie.
    const i32 total = whole | reaches(fraction, std::abs(whole));
    return bits_of(static_cast<f32>(total) * from_bits<f32>(largest - 24 * doubling));
  }
};

// With an f32 sum. The total is counted in the direction of the sum's sign.
struct Rdna3 {
  static constexpr unsigned terms = 2;
  static constexpr unsigned groups = 1;
  // If the sum is zero too, so is the power that scales the result.
  static constexpr u32 top_of_zeros = 0;
  static constexpr unsigned group_of(unsigned /*term*/) { return 0; }

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, const u32* tops) {
#pragma clang fp contract(fast)
    const u32 largest = std::max(bits_of(4 * from_bits<f32>(tops[0])), power_below(sum)) |
                        (sum & Format<f32>::sign);
    const f32 scale = units_in<26>(largest);
    auto total = static_cast<i32>(from_bits<f32>(sum) * scale);
    repeat<terms>([&](unsigned index) {
      const f32 units = term[index].a * term[index].b * scale;
      total += static_cast<i32>(units) + (from_bits<i32>(bits_of(units)) >> 31);
    });
    return bits_of(static_cast<f32>(total) * 0x1p-26F * from_bits<f32>(largest) + 0.0F);
  }
};

// v_dot2_f32_f16, for any numbers. With factors of f16, no sum is too large or too small.
inline f32 dot_on_rdna3(u32 a, u32 b, f32 sum) {
  std::array<Pair, 2> terms;
  u32 top = Rdna3::top_of_zeros;
  repeat<2>([&](unsigned index) {
    const Pair term =
        terms[index] = {from_bits<f16>(a >> 16 * index), from_bits<f16>(b >> 16 * index)};
    const auto power = [](f32 x) { return std::max(power_below(bits_of(x)), bits_of(0x1p-14F)); };
    const u32 own = power(term.a) + power(term.b) - bits_of(1.0F);
    top = std::max(top, term.a * term.b == 0 ? 0 : own);
  });

  const f32 products = terms[0].a * terms[0].b + terms[1].a * terms[1].b;
  if (is_nan(terms[0].a) || is_nan(terms[0].b) || is_nan(terms[1].a) || is_nan(terms[1].b))
    return from_bits<f32>(RdnaRules<2, format::f32>::nan_code);
  if (is_nan(sum) && !is_nan(products)) return quiet(sum);
  if (is_nan(products + sum)) return static_cast<f32>(default_nan);
  if (!is_finite(products + sum)) return products + sum;
  if (top == Rdna3::top_of_zeros) return flush(sum) + 0.0F;
  return from_bits<f32>(Rdna3::add(terms.data(), bits_of(flush(sum)), &top));
}

// The sum is held as an f32. With `IsHalf` it is an f16, and the result has yet to be rounded.
template <unsigned Terms, unsigned Groups = 2, bool IsHalf = false>
struct Rdna4 {
  static constexpr unsigned terms = Terms;
  static constexpr unsigned groups = Groups;
  static constexpr u32 top_of_zeros = least_top;
  static constexpr unsigned group_of(unsigned term) { return term / (Terms / groups); }

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, const u32* tops) {
    std::array<i32, groups> parts{};
    repeat<Terms>([&](unsigned index) {
      const unsigned group = group_of(index);
      parts[group] += rounded_down(term[index].a * term[index].b * units_in(tops[group]));
    });
    const u32 of_sum = std::max(power_below(sum), IsHalf ? bits_of(0x1p-14F) : 0);
    const u32 largest = larger_power<2>(std::max(tops[0], tops[Groups - 1]), of_sum);
    const f32 own = from_bits<f32>(sum) * units_in(largest);
    const bool may_drop = !IsHalf || largest > bits_of(0x1p10F);
    i32 total = may_drop && magnitude(own) < 1 ? 0 : rounded_down(own);
    repeat<groups>(
        [&](unsigned group) { total += parts[group] >> places_between(largest, tops[group]); });
    if (IsHalf && std::abs(total) >= 1 << 24) total = round_to_odd(total, 63);
    return bits_of(static_cast<f32>(total) * from_bits<f32>(largest - 24 * doubling));
  }
};

// Gives zero for a sum that is ordinary.
[[gnu::always_inline]] inline u32 stray_float(u32 sum) {
  constexpr u32 widest = widest_sum_exponent;
  const u32 size = sum << 1;
  return size - ((127 - widest) << 24) >= 2 * widest << 24 ? size : 0;
}

// Tells the ordinary factors of a format of 16 bits or 8, for all that a dword holds at once.
class StrayFactors {
 public:
  constexpr explicit StrayFactors(FloatFormat type) {
    const u32 ones = UINT32_MAX / (2 * type.sign() - 1);
    const auto from = [&](u32 code) { return ones * (type.sign() - code); };
    const auto code_of = [](int exponent) { return (127 + exponent) * doubling >> 16; };
    const bool is_wide = type == format::bf16;
    signs_ = ones * type.sign();
    nan_signs_ = type.specials == FloatFormat::Specials::nan_for_negative_zero ? signs_ : 0;
    from_least_ = from(is_wide ? code_of(least_factor_exponent) : 1);
    from_end_ = from(is_wide ? code_of(greatest_factor_exponent + 1) : type.largest_finite() + 1);
  }

  // Gives zero if they are ordinary. A sum carries into the sign's place from some size on.
  [[nodiscard, gnu::always_inline]] u32 in(u32 packed) const {
    const u32 sizes = packed & ~signs_;
    const u32 not_zeros = (sizes + ~signs_) | (packed & nan_signs_);
    return ((not_zeros & ~(sizes + from_least_)) | (sizes + from_end_)) & signs_;
  }

 private:
  u32 signs_, nan_signs_, from_least_, from_end_;
};

// The guard and the usual case of a dot instruction, as in usual.h.
template <FloatFormat A, FloatFormat B>
bool is_ordinary_dot(u32 a, u32 b, f32 sum) {
  return (StrayFactors(A).in(a) | StrayFactors(B).in(b) | stray_float(bits_of(sum))) == 0;
}

template <FloatFormat A, FloatFormat B, bool IsHalf = false>
f32 dot_on_rdna4(u32 a, u32 b, f32 sum) {
  constexpr unsigned count = 32 / A.bits();
  std::array<Pair, count> terms;
  u32 top = least_top;
  repeat<count>([&](unsigned index) {
    const auto element = [&](FloatFormat format, u32 packed) -> f32 {
      if constexpr (A == format::bf16) return from_bits<f32>(packed >> 16 * index << 16);
      if constexpr (count == 2) return from_bits<f16>(packed >> 16 * index);
      return decode_finite_byte(format, packed >> 8 * index & 0xff);
    };
    const auto power = [](FloatFormat format, f32 x) {
      return std::max(power_below(bits_of(x)), bits_of(power_of_two<f32>(format.least_exponent())));
    };
    const Pair term = terms[index] = {element(A, a), element(B, b)};
    const u32 own = power(A, term.a) + power(B, term.b) - bits_of(1.0F);
    top = std::max(top, term.a * term.b == 0 ? 0 : own);
  });
  return from_bits<f32>(Rdna4<count, 1, IsHalf>::add(terms.data(), bits_of(sum), &top));
}

// The same with a sum of 16 bits, which is a u16 for a bf16.

inline bool is_ordinary_f16_dot(u32 a, u32 b, f16 sum) {
  return is_ordinary_dot<format::f16, format::f16>(a, b, sum);
}
inline f16 f16_dot_on_rdna4(u32 a, u32 b, f16 sum) {
  const f32 total = dot_on_rdna4<format::f16, format::f16, true>(a, b, sum);
  return static_cast<f16>(magnitude(total) <= 0x1p-25F ? 0 : total);
}

inline bool is_ordinary_bf16_dot(u32 a, u32 b, u16 sum) {
  return is_ordinary_dot<format::bf16, format::bf16>(a, b, from_bf16(sum));
}
inline u16 bf16_dot_on_rdna4(u32 a, u32 b, u16 sum) {
  return bits_of(dot_on_rdna4<format::bf16, format::bf16>(a, b, from_bf16(sum))) >> 16;
}

}  // namespace wavekiln::emu::sem::ordinary
