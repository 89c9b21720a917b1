// The sums of accumulate.h in 32-bit arithmetic, of which a host's vector holds twice as much.
// Each gives exactly what its namesake there does, for the numbers that it says it is for.
#pragma once

#include "emu/semantics/accumulate.h"

namespace wavekiln::emu::sem::ordinary {

struct Pair {
  f32 a;
  f32 b;
};

// Each of the following has `terms` and `add`, which takes and gives the bits of a register.

// For factors of up to 8 bits, whose products add up exactly in an f32. A sum that `Clamps` has to
// be within half the range of an i32, from where no instruction can reach its ends.
template <unsigned Terms, bool Clamps = false>
struct Integers {
  static constexpr bool clamps = Clamps;
  static constexpr unsigned terms = Terms;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum) {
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

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum) {
    std::array<Factors, terms> wide;
    repeat<terms>([&](unsigned index) { wide[index] = {term[index].a, term[index].b, 0}; });
    return bits_of(static_cast<f32>(Model::add(wide.data(), from_bits<f32>(sum))));
  }
};

// Within these exponents, no step of the following overflows or underflows, even after terms have
// cancelled and left a single unit.
inline constexpr int least_factor_exponent = -38;
inline constexpr int greatest_factor_exponent = 23;
inline constexpr int widest_sum_exponent = -2 * least_factor_exponent;

// The rest are for factors of up to 16 bits and a sum that are zero or within those exponents.

inline constexpr u32 doubling = 1 << 23;  // Of an f32's bits.

// 2^Bits / power.
template <unsigned Bits>
[[gnu::always_inline]] inline f32 units_in(u32 power) {
  return from_bits<f32>((2 * 127 + Bits) * doubling - power);
}

[[gnu::always_inline]] inline u32 power_below(u32 number) { return number & 0xff * doubling; }

// The power of two that a factor's exponent field stands for, as bits. A zero gets an ordinary one
// too, so that a product of two such powers stays in range.
[[gnu::always_inline]] inline u32 stored_power(f32 factor, int least_exponent) {
  const auto least = power_of_two<f32>(std::max(least_exponent, least_factor_exponent));
  return std::max(power_below(bits_of(factor)), bits_of(least));
}

// After 31 places, an i32 changes no more.
[[gnu::always_inline]] inline i32 shifted_down(i32 number, u32 places) {
  return number >> std::min(places, 31U);
}

[[gnu::always_inline]] inline i32 rounded_down(f32 x) {
  return static_cast<i32>(__builtin_elementwise_floor(x));
}

// Whether the highest bit that is set in one number is as high as that in another.
[[gnu::always_inline]] inline bool reaches(i32 number, i32 other) {
  return (other & ~number) < number;
}

// It is also given the *top* of each group: 2 to the largest exponent in it, as bits.
template <unsigned Terms, unsigned Groups = 1>
struct Cdna3 {
  static constexpr unsigned terms = Terms;
  static constexpr unsigned groups = Groups;
  static constexpr int bits_below_sum = 31;  // How many are kept, after its leading one.
  static constexpr u32 top_of_zeros = (127 + 2 * least_factor_exponent) * doubling;

  [[gnu::always_inline]] static u32 add(const Pair* term, u32 sum, const u32* tops) {
    const u32 top = std::max(tops[0], tops[Groups - 1]);
    std::array<i32, Groups> parts{};
    repeat<Terms>([&](unsigned index) {
      const unsigned group = index % Groups;
      parts[group] += static_cast<i32>(term[index].a * term[index].b * units_in<24>(tops[group]));
    });
    i32 units = 0;
    repeat<Groups>([&](unsigned group) {
      units += shifted_down(parts[group], (top - tops[group]) / doubling);
    });

    // The total is whole + fraction / 2^31, in units of largest / 2^24. Products that are 31 or
    // more places down are all too small to change the sum.
    const u32 largest = std::max<i32>(top, power_below(sum) - 5 * doubling);
    const u32 gap = std::min((largest - top) / doubling, 31U);
    const f32 own = from_bits<f32>(sum) * units_in<24>(largest);
    const i32 whole =
        (units >> gap) + (Groups == 2 && magnitude(own) < 0.5F ? 0 : rounded_down(own));
    const i32 fraction = bits_of(units) << (31 - gap) & INT32_MAX;
    // The card keeps 32 bits. Beside a fraction, `whole` has 26 or more, so that what is kept of
    // the fraction can only break a tie.
    const i32 total = whole | reaches(fraction, std::abs(whole));
    return bits_of(static_cast<f32>(total) * from_bits<f32>(largest - 24 * doubling));
  }
};

// RDNA's terms are integers here, as on the card: a shift then aligns one and rounds it down.
struct Split {
  i32 mantissa;
  i32 exponent;

  [[gnu::always_inline]] Split operator*(Split other) const {
    return {mantissa * other.mantissa, exponent + other.exponent};
  }
};

// RDNA's models take a step in two stages, in place of `add`. `align` adds up the products in the
// units of a level, and `finish` adds those to the sum.
struct Aligned {
  i32 units;
  i32 level;
};

// A sum of any format is held as an f32, so a narrower result has yet to be rounded.
template <unsigned Terms, FloatFormat Sum, bool HasSignedZeros>
struct RdnaFrame {
  static constexpr unsigned terms = Terms;
  static constexpr bool is_f16 = Sum == format::f16;
  // The terms are aligned to the largest *level*, and a unit is 2^-26 of that. A sum's level is its
  // exponent field, and a product's is its exponent with this added.
  static constexpr int product_bias = 127 + 2;
  static constexpr int bits_below_sum = 26;

  // A product keeps 24 bits of fraction, and so a factor 12.
  template <unsigned Bits>
  [[gnu::always_inline]] static Split split(f32 x, u32 power, int bias) {
    const auto mantissa = static_cast<i32>(x * units_in<Bits>(power));
    const i32 sign = from_bits<i32>(bits_of(x)) >> 31 | 1;
    const i32 exponent = from_bits<i32>(power / doubling) - 127 + bias;
    return {HasSignedZeros && x == 0 ? sign : mantissa, x == 0 ? exponent_of_zero : exponent};
  }

  [[gnu::always_inline]] static i32 level_of(u32 sum) {
    return std::max<i32>(sum << 1 >> 24, is_f16 ? 127 - 14 : 0);
  }

  [[gnu::always_inline]] static f32 in_units(u32 sum, i32 level) {
    return from_bits<f32>(sum) * units_in<26>(level * doubling);
  }

  // Where all terms are zero, so is the level. A zero is never negative.
  [[gnu::always_inline]] static u32 from_units(i32 total, i32 level) {
#pragma clang fp contract(fast)
    if (is_f16 && std::abs(total) >= 1 << 24) total = round_to_odd(total, 63);
    return bits_of(static_cast<f32>(total) * (from_bits<f32>(level * doubling) * 0x1p-26F) + 0.0F);
  }
};

template <FloatFormat Sum = format::f32>
struct Rdna3 : RdnaFrame<2, Sum, true> {
  [[gnu::always_inline]] static Aligned align(const Split* term, u32 sum) {
    const i32 level = std::max(std::max(term[0].exponent, term[1].exponent), Rdna3::level_of(sum));
    i32 units = 0;
    repeat<2>([&](unsigned index) {
      const auto [mantissa, exponent] = term[index];
      units += shifted_down(mantissa + (mantissa >> 31), level - exponent);
    });
    return {units, level};
  }

  [[gnu::always_inline]] static u32 finish(Aligned products, u32 sum) {
    const auto [units, level] = products;
    const i32 total = units + static_cast<i32>(Rdna3::in_units(sum, level));
    // `align` complemented the negative terms. Beside a negative sum the card complements the
    // others, which leaves each term one unit higher.
    return Rdna3::from_units(total + 2 * (sum >> 31), level);
  }
};

template <unsigned Terms, unsigned Groups = 2, FloatFormat Sum = format::f32>
struct Rdna4 : RdnaFrame<Terms, Sum, false> {
  [[gnu::always_inline]] static Split sum_of_group(const Split* term) {
    Split part{0, term[0].exponent};
    repeat<Terms / Groups>(
        [&](unsigned index) { part.exponent = std::max(part.exponent, term[index].exponent); });
    repeat<Terms / Groups>([&](unsigned index) {
      part.mantissa += shifted_down(term[index].mantissa, part.exponent - term[index].exponent);
    });
    return part;
  }

  [[gnu::always_inline]] static Aligned align(const Split* term, u32 sum) {
    std::array<Split, Groups> parts;
    repeat<Groups>(
        [&](unsigned group) { parts[group] = sum_of_group(term + group * Terms / Groups); });
    const i32 level =
        std::max(std::max(parts.front().exponent, parts.back().exponent), Rdna4::level_of(sum));
    i32 units = 0;
    repeat<Groups>([&](unsigned group) {
      units += shifted_down(parts[group].mantissa, level - parts[group].exponent);
    });
    return {units, level};
  }

  [[gnu::always_inline]] static u32 finish(Aligned products, u32 sum) {
    const auto [units, level] = products;
    const f32 own = Rdna4::in_units(sum, level);
    const bool may_drop = !Rdna4::is_f16 || level - 26 > 127 - 14;
    const i32 kept = may_drop && magnitude(own) < 1 ? 0 : rounded_down(own);
    return Rdna4::from_units(units + kept, level);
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

// The guard and the usual case of a dot instruction, as in usual.h. `Sum` is u16 for a bf16.

template <class Sum>
[[gnu::always_inline]] inline u32 bits_as_f32(Sum sum) {
  if constexpr (std::same_as<Sum, u16>)
    return bits_of(from_bf16(sum));
  else
    return bits_of(f32{sum});
}

template <class Sum, FloatFormat A, FloatFormat B>
bool is_ordinary_dot(u32 a, u32 b, Sum sum) {
  return (StrayFactors(A).in(a) | StrayFactors(B).in(b) | stray_float(bits_as_f32(sum))) == 0;
}

template <FloatFormat Element>
[[gnu::always_inline]] inline f32 element_of(u32 packed, unsigned index) {
  const u32 bits = packed >> index * Element.bits();
  if constexpr (Element == format::bf16) return from_bits<f32>(bits << 16);
  if constexpr (Element == format::f16) return from_bits<f16>(bits);
  return decode_finite_byte(Element, bits & 0xff);
}

template <class Model, class Sum, FloatFormat A, FloatFormat B>
Sum dot_by(u32 a, u32 b, Sum sum) {
  std::array<Split, Model::terms> terms;
  repeat<Model::terms>([&](unsigned index) {
    const f32 x = element_of<A>(a, index);
    const f32 y = element_of<B>(b, index);
    const u32 power =
        stored_power(x, A.least_exponent()) + stored_power(y, B.least_exponent()) - bits_of(1.0F);
    terms[index] = Model::template split<24>(x * y, power, Model::product_bias);
  });
  const u32 given = bits_as_f32(sum);
  const auto total = from_bits<f32>(Model::finish(Model::align(terms.data(), given), given));
  if constexpr (std::same_as<Sum, u16>)
    return bits_of(total) >> 16;
  else
    return static_cast<Sum>(Model::is_f16 && magnitude(total) <= 0x1p-25F ? 0 : total);
}

}  // namespace wavekiln::emu::sem::ordinary
