// The usual cases, against the general functions that they stand in for.
#include "emu/semantics/usual.h"

#include <cfenv>
#include <random>

#include "emu/semantics/accumulate_ordinary.h"
#include "emu/semantics/division.h"
#include "emu/semantics/integer.h"
#include "support/expect.h"

namespace wavekiln::emu::sem {
namespace {

constexpr unsigned tries = 1 << 16;  // Enough to count through every factor of 16 bits.

class Usual : public testing::Test {
 protected:
  // Few bits are set in many of them, so that zeros, ties and equal operands are frequent.
  template <class T>
  T any() {
    const u64 dense = random_();
    const u64 sparse = dense & random_() & random_() & random_();
    const u64 top_only = dense & ~u64{0} << (width<T> - 1 - random_() % 12);
    const u64 moderate = (dense & 0x8fff'8fff'8fff'8fff) | 0x3000'3000'3000'3000;
    const std::array kinds{dense, dense, sparse, top_only, ~sparse, moderate};
    return from_bits<T>(kinds[random_() % kinds.size()]);
  }

  template <class T>
  static u64 bits(T value) {
    return bits_of(value);
  }
  template <class T>
  static auto bits(Flagged<T> value) {
    return std::pair(bits(value.value), value.flag);
  }

  static void compare_on(auto operands_for, auto general, auto guard, auto usual) {
    unsigned held = 0;
    for (unsigned count = 0; count < tries; ++count) {
      const auto operands = operands_for(count);
      if (!std::apply(guard, operands)) continue;
      ++held;
      ASSERT_EQ(bits(std::apply(usual, operands)), bits(std::apply(general, operands)))
          << testing::PrintToString(
                 std::apply([](auto... each) { return std::array{bits(each)...}; }, operands));
    }
    EXPECT_GT(held, tries / 100);
  }

  template <class Result, class... Operands>
  void compare(Result (*general)(Operands...), auto guard, auto usual) {
    compare_on([&](unsigned /*count*/) { return std::tuple{any<Operands>()...}; }, general, guard,
               usual);
  }

  template <Float F>
  void compare_extremes() {
    for (const auto general : {min<F>, min_number<F>, minimum<F>})
      compare<F, F, F>(general, usual::are_numbers<F>, usual::min<F>);
    for (const auto general : {max<F>, max_number<F>, maximum<F>})
      compare<F, F, F>(general, usual::are_numbers<F>, usual::max<F>);
  }

  template <Float F>
  void compare_scaling_and_division() {
    compare(scale_by_power_of_two<F, i16>, usual::is_normal_power<F>,
            usual::scale_by_power_of_two<F>);
    compare(division_scale<F>, usual::divides_moderates<F>,
            [](F x, F /*denominator*/, F /*numerator*/) { return usual::division_scale(x); });
    compare(division_fixup<F>, usual::has_divided_moderates<F>, usual::division_fixup<F>);
  }

  template <FloatFormat A, FloatFormat B, class Sum = f32, FloatFormat OfSum = format::f32>
  void compare_dots() {
    constexpr unsigned terms = 32 / A.bits();
    const auto zero_times = [](u16 every_factor) {
      return std::tuple(0x3c00'0000U, 0x3c00'0000U | every_factor, Sum{});
    };
    const auto compare_with = [&](auto general, auto usual) {
      compare(general, ordinary::is_ordinary_dot<Sum, A, B>, usual);
      compare_on(zero_times, general, ordinary::is_ordinary_dot<Sum, A, B>, usual);
    };
    compare_with(dot_by<Rdna4<terms, terms, OfSum>, Sum, A, B>,
                 ordinary::dot_by<ordinary::Rdna4<terms, 1, OfSum>, Sum, A, B>);
    if constexpr (terms == 2) {
      compare_with(dot_by<Rdna3<OfSum>, Sum, A, B, true>,
                   ordinary::dot_by<ordinary::Rdna3<OfSum>, Sum, A, B>);
    }
  }

  template <Float F>
  void compare_classes() {
    compare(is_in_class<F>, [](F /*x*/, u32 /*classes*/) { return true; }, is_in_known_class<F>);
  }

 private:
  std::mt19937_64 random_{1};
};

TEST_F(Usual, ExtremesAgree) {
  compare_extremes<f32>();
  compare_extremes<f64>();
  compare<f32, f32, f32, f32>(min3<f32>, usual::are_three_numbers, usual::min3);
  compare<f32, f32, f32, f32>(max3<f32>, usual::are_three_numbers, usual::max3);
  compare<f32, f32, f32, f32>(median<f32>, usual::are_three_numbers, usual::median);
}

TEST_F(Usual, ExtremesOfHalvesAgree) {
  const auto in_registers = [](auto function) {
    return [=](auto... halves) { return function((0xabcd'0000 | bits_of(halves))...); };
  };
  const auto two = in_registers(usual::are_half_numbers);
  const auto three = in_registers(usual::are_three_half_numbers);
  for (const auto general : {min<f16>, min_number<f16>, minimum<f16>})
    compare<f16, f16, f16>(general, two, in_registers(usual::min_of_halves));
  for (const auto general : {max<f16>, max_number<f16>, maximum<f16>})
    compare<f16, f16, f16>(general, two, in_registers(usual::max_of_halves));
  compare<f16, f16, f16, f16>(min3<f16>, three, in_registers(usual::min3_of_halves));
  compare<f16, f16, f16, f16>(max3<f16>, three, in_registers(usual::max3_of_halves));
  compare<f16, f16, f16, f16>(median<f16>, three, in_registers(usual::median_of_halves));
}

TEST_F(Usual, ScalingAndDivisionAgree) {
  compare_scaling_and_division<f32>();
  compare_scaling_and_division<f64>();
}

TEST_F(Usual, ClassesAgree) {
  compare_classes<f16>();
  compare_classes<f32>();
  compare_classes<f64>();
}

TEST_F(Usual, DotProductsAgree) {
  compare_dots<format::f16, format::f16>();
  compare_dots<format::bf16, format::bf16>();
  compare_dots<format::fp8, format::fp8>();
  compare_dots<format::fp8, format::bf8>();
  compare_dots<format::bf8, format::bf8>();
  compare_dots<format::f16, format::f16, f16, format::f16>();
  compare_dots<format::bf16, format::bf16, u16, format::bf16>();
}

// The compiler's library converts a sum of 113 bits, which is exact, with one rounding.
TEST_F(Usual, HalvesAreFusedWithOneRounding) {
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO, FE_TONEAREST}) {
    std::fesetround(mode);
    compare(
        fused_multiply_add<f16>,
        [](f16 a, f16 b, f16 c) { return is_finite(a) && is_finite(b) && is_finite(c); },
        [](f16 a, f16 b, f16 c) {
          return static_cast<f16>(static_cast<__float128>(f32{a} * f32{b}) + f32{c});
        });
  }
}

}  // namespace
}  // namespace wavekiln::emu::sem
