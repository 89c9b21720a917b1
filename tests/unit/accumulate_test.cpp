// The 32-bit sums of the matrix shortcut, against the model that they stand in for.
#include <random>

#include "emu/semantics/accumulate_ordinary.h"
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

TEST(Accumulate, OrdinaryNumbersGiveWhatCdna3Does) {
  using namespace ordinary;
  constexpr unsigned terms = 8;
  Numbers numbers;
  for (int round = 0; round < 100'000; ++round) {
    const int spread = numbers.between(0, 3) * numbers.between(0, 5);
    const int least = numbers.between(least_factor_exponent, greatest_factor_exponent - spread);
    const int zeros = numbers.between(-30, terms);
    std::array<Pair, terms> narrow{};
    std::array<Factors, terms> wide{};
    for (int term = 0; term < int{terms}; ++term) {
      const f32 a = term < zeros ? 0 : numbers.any(least + numbers.between(0, spread), 11);
      const f32 b = numbers.any(least + numbers.between(0, spread), 11);
      narrow[term] = {a, b};
      wide[term] = {a, b, stored_exponent(a, -126) + stored_exponent(b, -126)};
    }
    const int top = std::max(top_exponent<terms>(wide.data()), 2 * least_factor_exponent);
    const f32 sum = numbers.any(
        std::clamp(top + numbers.between(-30, 45), -widest_sum_exponent, widest_sum_exponent - 1),
        24);
    ASSERT_EQ(
        ordinary::Cdna3<terms>::add(narrow.data(), bits_of(sum), bits_of(std::ldexp(1.0F, top))),
        bits_of(static_cast<f32>(sem::Cdna3<terms>::add(wide.data(), sum))))
        << round;
  }
}

}  // namespace
}  // namespace wavekiln::emu::sem
