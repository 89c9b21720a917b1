// The 32-bit sums of the matrix shortcut, against the model that they stand in for.
#include <random>

#include "emu/semantics/exact_sums.h"
#include "support/expect.h"

namespace wavekiln::emu::sem {
namespace {

class Numbers {
 public:
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  // Zeros, powers of two and full mantissas are as likely as any other.
  f32 any(int exponent, int bits) {
    const int one = 1 << (bits - 1);
    const std::array mantissas{0, one, 2 * one - 1, between(one, 2 * one - 1)};
    const int mantissa = mantissas[std::min(between(0, 5), 3)];
    return std::ldexp(static_cast<f32>(mantissa), exponent + 1 - bits) *
           (between(0, 1) == 0 ? 1.0F : -1.0F);
  }

 private:
  std::mt19937 random_{1};
};

template <class Quick, std::size_t Terms>
u32 add_quickly(const std::array<Factors, Terms>& terms, f32 sum) {
  using namespace ordinary;
  if constexpr (requires { Quick::product_bias; }) {
    const auto split = [](f64 factor, int bias) {
      const auto single = static_cast<f32>(factor);
      return Quick::template split<12>(single, stored_power(single, -126), bias);
    };
    std::array<Split, Terms> products{};
    std::ranges::transform(terms, products.begin(), [&](const Factors& term) {
      return split(term.a, Quick::product_bias) * split(term.b, 0);
    });
    return Quick::finish(Quick::align(products.data(), bits_of(sum)), bits_of(sum));
  } else {
    std::array<Pair, Terms> pairs{};
    std::array<u32, Quick::groups> tops{};
    tops.fill(Quick::top_of_zeros);
    for (unsigned index = 0; const Factors& term : terms) {
      u32& top = tops[index % Quick::groups];
      top = std::max(top, bits_of(std::ldexp(1.0F, term.exponent)));
      pairs[index++] = {static_cast<f32>(term.a), static_cast<f32>(term.b)};
    }
    return Quick::add(pairs.data(), bits_of(sum), tops.data());
  }
}

// The factors have mantissas of `bits` bits.
template <class Quick, class Model>
void expect_the_same_sums(int bits) {
  using namespace ordinary;
  constexpr int terms = Model::terms;
  Numbers numbers;
  for (int round = 0; round < 60'000; ++round) {
    const int spread = numbers.between(0, 3) * numbers.between(0, 7);
    const int least = numbers.between(least_factor_exponent, greatest_factor_exponent - spread);
    const int zeros = numbers.between(-3 * terms, terms);
    std::array<Factors, terms> wide{};
    int top = 2 * least_factor_exponent;
    for (int term = 0; term < terms; ++term) {
      const f32 a = term < zeros ? 0 : numbers.any(least + numbers.between(0, spread), bits);
      const f32 b = numbers.any(least + numbers.between(0, spread), bits);
      wide[term] = {a, b, stored_exponent(a, -126) + stored_exponent(b, -126)};
      top = std::max(top, wide[term].exponent);
    }
    const f32 sum = numbers.any(
        std::clamp(top + numbers.between(-30, 45), -widest_sum_exponent, widest_sum_exponent - 1),
        24);
    ASSERT_EQ(add_quickly<Quick>(wide, sum),
              bits_of(static_cast<f32>(Model::add(wide.data(), sum))))
        << round;
  }
}

TEST(Accumulate, OrdinaryNumbersGiveWhatCdna3Does) {
  expect_the_same_sums<ordinary::Cdna3<8>, Cdna3<8>>(11);
  expect_the_same_sums<ordinary::Cdna3<16, 2>, Cdna3<16, 2>>(4);
}

TEST(Accumulate, OrdinaryNumbersGiveWhatRdnaDoes) {
  expect_the_same_sums<ordinary::Rdna3<>, Rdna3<format::f32>>(11);
  expect_the_same_sums<ordinary::Rdna4<4>, Rdna4<4, 2>>(11);
  expect_the_same_sums<ordinary::Rdna4<8>, Rdna4<8, 4>>(4);
}

// The numbers are whole multiples of a unit, and their sums need about as many bits as an f32 has.
template <class Model>
void expect_plain_sums_where_exact() {
  constexpr int least_exponent = -14;
  Numbers numbers;
  int exact_rounds = 0;
  for (int round = 0; round < 40'000; ++round) {
    const int unit = numbers.between(-24, 5);
    const auto whole = [&](int bits, int exponent) {
      return std::ldexp(static_cast<f32>(numbers.between(-(1 << bits), 1 << bits)), exponent);
    };
    const int bits = numbers.between(1, 11);
    const f32 sum = whole(numbers.between(16, 25), 2 * unit + numbers.between(-2, 2));
    FactorExtent a{{}, least_exponent};
    FactorExtent b = a;
    std::array<Factors, Model::terms> terms{};
    f32 plain = sum;
    for (Factors& term : terms) {
      const f32 x = whole(bits, unit);
      const f32 y = whole(bits, unit);
      a.extent.include(Extent::of(bits_of(x)));
      b.extent.include(Extent::of(bits_of(y)));
      term = {x, y, stored_exponent(x, least_exponent) + stored_exponent(y, least_exponent)};
      plain = std::fma(x, y, plain);
    }
    if (!add_up_exactly(a, b, Model::terms, Extent::of(bits_of(sum)))) continue;
    ++exact_rounds;
    ASSERT_EQ(plain, Model::add(terms.data(), sum)) << round;
  }
  EXPECT_GT(exact_rounds, 10'000);
  EXPECT_LT(exact_rounds, 35'000);
}

TEST(Accumulate, SumsThatAreCalledExactAreThoseOfPlainArithmetic) {
  expect_plain_sums_where_exact<RoundedOnce<8>>();
  expect_plain_sums_where_exact<Pairwise<4>>();
  expect_plain_sums_where_exact<Cdna3<8>>();
  expect_plain_sums_where_exact<Cdna3<16, 2>>();
  expect_plain_sums_where_exact<Rdna4<4, 2>>();
  expect_plain_sums_where_exact<Rdna4<8, 4>>();
}

// Each factor is either the finest or the largest, so that products and sums span about as many
// places as the model keeps. Two steps show that a rounded sum still meets the conditions.
template <class Quick, class Model>
void expect_no_cuts_where_none_are_foreseen() {
  constexpr int least_exponent = -14;
  constexpr unsigned depth = 2 * Model::terms;
  Numbers numbers;
  int uncut_rounds = 0;
  for (int round = 0; round < 40'000; ++round) {
    const int least = numbers.between(least_exponent, 0);
    const auto factors = [&](FactorExtent& all) {
      const int spread = numbers.between(0, 13);
      const int share_of_large = numbers.between(1, 8);
      std::array<f32, depth> values{};
      for (f32& value : values) {
        value = numbers.any(least + (numbers.between(1, 8) <= share_of_large ? spread : 0), 4);
        all.extent.include(Extent::of(bits_of(value)));
      }
      return values;
    };
    FactorExtent of_a{{}, least_exponent};
    FactorExtent of_b = of_a;
    const std::array<f32, depth> a = factors(of_a);
    const std::array<f32, depth> b = factors(of_b);
    f32 sum = numbers.any(2 * least + numbers.between(0, 28), numbers.between(4, 24));
    if (!add_up_uncut<Quick>(of_a, of_b, depth, Extent::of(bits_of(sum)))) continue;
    ++uncut_rounds;
    for (unsigned first = 0; first < depth; first += Model::terms) {
      std::array<Factors, Model::terms> terms{};
      std::array<ordinary::Pair, Model::terms> pairs{};
      for (unsigned term = 0; term < Model::terms; ++term) {
        const auto [x, y] = pairs[term] = {a[first + term], b[first + term]};
        terms[term] = {x, y,
                       stored_exponent(x, least_exponent) + stored_exponent(y, least_exponent)};
      }
      const u32 uncut = Uncut<Model::terms>::add(pairs.data(), bits_of(sum));
      sum = static_cast<f32>(Model::add(terms.data(), sum));
      ASSERT_EQ(uncut, bits_of(sum)) << round;
    }
  }
  EXPECT_GT(uncut_rounds, 10'000);
  EXPECT_LT(uncut_rounds, 35'000);
}

TEST(Accumulate, SumsThatAreCalledUncutAreOnlyRounded) {
  expect_no_cuts_where_none_are_foreseen<ordinary::Cdna3<16, 2>, Cdna3<16, 2>>();
  expect_no_cuts_where_none_are_foreseen<ordinary::Rdna4<8>, Rdna4<8, 4>>();
}

TEST(Accumulate, AnUncutZeroIsNeverNegative) {
  const ordinary::Pair term{-1, 0};
  EXPECT_EQ(Uncut<1>::add(&term, bits_of(-0.0F)), 0);
}

TEST(Accumulate, AStrayFactorIsFoundInEachPlaceOfADword) {
  using namespace ordinary;
  for (const FloatFormat type :
       {format::f16, format::bf16, format::fp8, format::bf8, format::fp8_fnuz, format::bf8_fnuz}) {
    for (u32 code = 0; code < 2 * type.sign(); ++code) {
      const f64 size = std::abs(decode(type, code));
      const bool is_ordinary = size == 0 || (size >= std::ldexp(1, least_factor_exponent) &&
                                             size < std::ldexp(2, greatest_factor_exponent));
      for (u32 place = 0; place < 32; place += type.bits())
        ASSERT_EQ(StrayFactors(type).in(code << place) == 0, is_ordinary) << code;
    }
  }
}

TEST(Accumulate, BytesDecodeTheSameBothWays) {
  for (const FloatFormat type : {format::fp8, format::bf8, format::fp8_fnuz, format::bf8_fnuz}) {
    for (u32 code = 0; code < 256; ++code) {
      const auto expected = static_cast<f32>(decode(type, code));
      const f32 found = decode_byte(type, code);
      EXPECT_TRUE(std::isnan(expected) ? std::isinf(found) : bits_of(found) == bits_of(expected))
          << code;
    }
  }
}

}  // namespace
}  // namespace wavekiln::emu::sem
