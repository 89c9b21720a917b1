// The instructions that hardware only approximates. These give a nearly exact result,
// which is within the documented error but need not be the card's last bit.
#pragma once

#include <array>
#include <cmath>
#include <numbers>

#include "emu/semantics/float_format.h"
#include "emu/semantics/floating.h"

namespace wavekiln::emu::sem {

// The f32 units flush denormals whatever the mode.
template <Float F>
F flush_if_f32(F x) {
  return sizeof(F) == 4 ? flush(x) : x;
}

template <Float F>
F reciprocal(F x) {
  return flush_if_f32<F>(1 / flush_if_f32(x));
}
template <Float F>
F square_root(F x) {
  // No root is a denormal, but `flush` keeps the compiler from taking f16s one at a time.
  if constexpr (sizeof(F) == 2) return static_cast<F>(flush(std::sqrt(f32{x})));
  return __builtin_elementwise_sqrt(flush_if_f32(x));
}
template <Float F>
F reciprocal_square_root(F x) {
  return narrow<F>(1 / std::sqrt(f64{flush_if_f32(x)}));
}

// How compilers get an exact root from that estimate. They scale a tiny number up first, and they
// replace the NaN that this gives for zero and for infinity.
inline f64 refined_root(f64 x) {
  const f64 estimate = reciprocal_square_root(x);
  const f64 rough = x * estimate;
  const f64 rough_slope = 0.5 * estimate;
  const f64 error = std::fma(-rough_slope, rough, 0.5);
  const f64 slope = std::fma(rough_slope, error, rough_slope);
  f64 near = std::fma(rough, error, rough);
  for (int step = 0; step < 2; ++step) near = std::fma(std::fma(-near, near, x), slope, near);
  return near;
}

// The rest go by power series, which unlike the math library's functions can be vectorised. They
// are summed in the next wider format.
template <Float F>
using Wider = std::conditional_t<sizeof(F) == 2, f32, f64>;

template <Float F, std::size_t Terms>
struct Series {
  // `ratio` gives each coefficient over the one before it.
  consteval Series(f64 coefficient, auto ratio) {
    for (unsigned term = 0; term < Terms; ++term) {
      coefficients[term] = static_cast<F>(coefficient);
      coefficient *= ratio(term + 1.0);
    }
  }

  [[nodiscard, gnu::always_inline]] F at(F x) const {
    F sum = coefficients.back();
#pragma unroll
    for (std::size_t term = Terms - 1; term > 0; --term)
      sum = std::fma(sum, x, coefficients[term - 1]);
    return sum;
  }

  std::array<F, Terms> coefficients{};
};

template <Float F>
F exp2(F x) {
  using W = Wider<F>;
  constexpr f32 widest = Format<F>::bias + Format<F>::fraction_bits + 10;
  const f32 limited = std::clamp<f32>(x, -widest, widest);
  const f32 whole = round_to_even(is_nan(limited) ? 0 : limited);
  static constexpr Series<W, sizeof(F) == 2 ? 8 : 11> series(
      1, [](f64 n) { return std::numbers::ln2 / n; });
  const W sum = series.at(limited - whole);
  return flush_if_f32(static_cast<F>(sum * power_of_two<W>(static_cast<int>(whole))));
}

// Of a mantissa m near 1, by the series for 2 * atanh((m - 1) / (m + 1)).
template <Float F>
F log2(F x) {
  using W = Wider<F>;
  const f32 input = flush_if_f32(x);
  const i32 power = from_bits<i32>(bits_of(input) - bits_of(std::numbers::sqrt2_v<f32> / 2)) >> 23;
  const W near_one = from_bits<f32>(bits_of(input) - (bits_of(power) << 23));
  const W ratio = (near_one - 1) / (near_one + 1);
  static constexpr Series<W, sizeof(F) == 2 ? 5 : 7> series(
      2 / std::numbers::ln2, [](f64 n) { return (2 * n - 1) / (2 * n + 1); });
  const auto sum = static_cast<f32>(static_cast<W>(power) + ratio * series.at(ratio * ratio));

  // Adding makes a NaN quiet.
  const f32 of_positive = input < HUGE_VALF ? (input == 1 ? 0 : sum) : input + input;
  const f32 of_other = input == 0 ? -HUGE_VALF : static_cast<f32>(default_nan);
  return static_cast<F>(input <= 0 ? of_other : of_positive);
}

// Of at most a quarter of a turn, by Taylor's series.
template <Float W>
W sine_near_zero(W turns) {
  constexpr f64 turn = 2 * std::numbers::pi;
  static constexpr Series<W, sizeof(W) == 4 ? 7 : 9> series(
      turn, [](f64 n) { return -turn * turn / (2 * n * (2 * n + 1)); });
  return magnitude(turns) == W{0.25} ? 4 * turns : turns * series.at(turns * turns);
}

// The argument counts whole turns. Folding it first makes the quarter turns exact. That rounds
// nothing, so an f32 is widened only afterwards.
template <Float F>
F sine(F x) {
  using N = std::common_type_t<F, f32>;
  const N turns = x;
  const N part = turns - round_to_even(turns);
  const N folded = magnitude(part) > N{0.25} ? std::copysign(N{0.5}, part) - part : part;
  const auto sum = static_cast<N>(sine_near_zero<Wider<F>>(folded));
  return static_cast<F>(is_zero(turns) ? turns : sum);
}

template <Float F>
F cosine(F x) {
  using W = Wider<F>;
  const W turns = x;
  const W part = turns - round_to_even(turns);
  return static_cast<F>(is_nan(part) ? part : sine_near_zero(W{0.25} - magnitude(part)));
}

template <Float F>
F hyperbolic_tangent(F x) {
  return narrow<F>(std::tanh(f64{x}));
}

// The guard and the usual case of the next, as in usual.h.
inline bool is_among_first_segments(f64 x, u32 segment) {
  return biased_exponent(x) <= 1077 && (segment & 31) < 3;
}
inline f64 first_segment_of_two_over_pi(f64 /*x*/, u32 segment) {
  return (segment & 2) != 0   ? 0x1.a6ee06db14accp-107
         : (segment & 1) != 0 ? 0x1.4a7f09d5f47d4p-54
                              : 0x1.45f306dc9c882p-1;
}

// The 53 bits of 2/pi that range reduction needs for a number of this size. `segment` picks the
// most significant such bits, the next ones, and so on.
inline f64 two_over_pi_segment(f64 x, u32 segment) {
  static constexpr u64 fraction_words[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000, 0};
  if (is_among_first_segments(x, segment)) return first_segment_of_two_over_pi(x, segment);
  const auto word = [](std::size_t at) {
    return fraction_words[std::min(at, std::size(fraction_words) - 1)];
  };
  const int size = biased_exponent(x);
  const int skip = static_cast<int>(segment & 31) * 53 + std::max(size - 1077, 0);
  const u64 bits =
      __builtin_elementwise_fshl(word(skip / 64), word(skip / 64 + 1), static_cast<u64>(skip));
  const auto whole = static_cast<f64>(static_cast<i64>(bits >> 11));
  const int power = -53 - skip + (size >= 1968 ? 128 : 0);
  if (power > -Format<f64>::bias) [[likely]]
    return whole * power_of_two<f64>(power);
  return scale_by_power_of_two(whole, power);
}

}  // namespace wavekiln::emu::sem
