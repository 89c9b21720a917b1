// The JIT's short forms, against the idioms that they stand in for. The last step of an idiom is
// off by a tiny part of the last place, so only a result that is nearly halfway between two floats
// could be rounded the wrong way. These tests work out inputs with such results.
#include <random>

#include "emu/semantics/division.h"
#include "emu/semantics/transcendental.h"
#include "emu/semantics/usual.h"
#include "support/expect.h"

namespace wavekiln::emu::sem {
namespace {

using Wide = unsigned __int128;

// The top bit of an odd number that is halfway between two floats.
template <Float F>
constexpr u64 halfway_bit = u64{2} << Format<F>::fraction_bits;

template <Float F>
bool are_alike(F a, F b) {
  return bits_of(a) == bits_of(b) || (is_nan(a) && is_nan(b));
}

template <Float F>
bool divides_alike(F numerator, F denominator) {
  return !usual::divides_exactly(numerator, denominator) ||
         are_alike(usual::refined_quotient(numerator, denominator),
                   refined_quotient(numerator, denominator));
}

class Idioms : public testing::Test {
 protected:
  // A denominator, and a numerator that leaves the quotient near a halfway point of `bits` bits.
  template <Float F>
  std::pair<F, F> hard_division(unsigned bits) {
    const u64 low = random_() % (halfway_bit<F> / 2) >> random_() % Format<F>::fraction_bits;
    const u64 denominator =
        (random_() % 2 == 0 ? halfway_bit<F> / 2 + low : halfway_bit<F> - 1 - low) | 1;
    u64 inverse = denominator;  // Modulo 2^64.
    for (int step = 0; step < 5; ++step) inverse *= 2 - denominator * inverse;
    const i64 excess = 2 * static_cast<i64>(random_() % 8) - 7;
    const u64 top = u64{1} << bits;
    const Wide numerator = Wide{inverse * excess % top + top} * denominator - excess;
    return {std::scalbn(static_cast<F>(numerator), -static_cast<int>(bits)),
            static_cast<F>(denominator)};
  }

  // The operands have any sizes, and the quotient is often a denormal.
  template <Float F>
  void compare_hard_divisions() {
    constexpr int precision = Format<F>::fraction_bits + 1;
    constexpr int bias = Format<F>::bias;
    int usual_rounds = 0;
    for (int round = 0; round < 200'000; ++round) {
      const int lost_bits = round % 2 == 0 ? 0 : between(1, precision);
      const auto [over, under] = hard_division<F>(precision - lost_bits);
      const int gap = lost_bits == 0 ? between(-bias, bias + 1) : 1 - bias - lost_bits;
      const int power = between(std::max(0, -gap), 2 * bias - std::max(0, gap)) - bias - precision;
      const F numerator = std::scalbn(over, power + gap);
      const F denominator = std::scalbn(round % 4 < 2 ? under : -under, power);
      ASSERT_PRED2(divides_alike<F>, numerator, denominator) << round;
      usual_rounds += usual::divides_exactly(numerator, denominator) ? 1 : 0;
    }
    EXPECT_GT(usual_rounds, 95'000);
  }

  template <Float F>
  static std::vector<F> edges() {
    using Limits = std::numeric_limits<F>;
    std::vector<F> all;
    for (const F size : {F{0}, Limits::denorm_min(), Limits::min(), F{1}, F{3}, Limits::max() / 4,
                         Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
      for (const F towards : {F{0}, size, Limits::infinity()})
        all.insert(all.end(), {std::nextafter(size, towards), -std::nextafter(size, towards)});
    }
    return all;
  }

  template <Float F>
  static void compare_divisions_of_edges() {
    EXPECT_TRUE(usual::divides_exactly(F{0}, F{1}));
    for (const F over : edges<F>()) {
      for (const F under : edges<F>()) ASSERT_PRED2(divides_alike<F>, over, under);
    }
  }

 private:
  int between(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }

  std::mt19937_64 random_{1};
};

TEST_F(Idioms, QuotientsAgreeWhereRoundingIsHardest) {
  compare_hard_divisions<f32>();
  compare_hard_divisions<f64>();
}

TEST_F(Idioms, QuotientsAgreeAtTheEdges) {
  compare_divisions_of_edges<f32>();
  compare_divisions_of_edges<f64>();
}

// This is every f64 whose root is within 2^-44 of a place from halfway, but for a power of four.
// The idiom's last step is off by less than 2^-50 of a place.
TEST_F(Idioms, RootsAgreeWhereRoundingIsHardest) {
  int tried = 0;
  for (i64 excess = 1 - 8192; excess < 8192; excess += 8) {
    u64 root = 1;  // Of the excess, modulo 2^54.
    for (int bit = 3; bit < 54; ++bit) root += ((root * root - excess) >> bit & 1) << (bit - 1);
    for (const u64 low : {root, -root}) {
      const u64 halfway = low % halfway_bit<f64> + halfway_bit<f64>;
      const Wide square = Wide{halfway} * halfway - excess;
      if (static_cast<Wide>(static_cast<f64>(square)) != square) continue;
      for (const int power : {-1006, -106, 916}) {
        const f64 x = std::ldexp(static_cast<f64>(square), power);
        ASSERT_TRUE(usual::is_refinable(x));
        ASSERT_EQ(usual::refined_root(x), refined_root(x)) << excess;
        ++tried;
      }
    }
  }
  EXPECT_GT(tried, 8000);
}

TEST_F(Idioms, RootsAgreeAtTheEdges) {
  EXPECT_TRUE(usual::is_refinable(0));
  for (const f64 x : edges<f64>()) {
    if (usual::is_refinable(x))
      EXPECT_PRED2(are_alike<f64>, usual::refined_root(x), refined_root(x)) << x;
  }
}

}  // namespace
}  // namespace wavekiln::emu::sem
