// The instructions that hardware only approximates. These give a nearly exact result,
// which is within the documented error but need not be the card's last bit.
#pragma once

#include <cmath>
#include <numbers>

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
  return __builtin_elementwise_sqrt(flush_if_f32(x));
}
template <Float F>
F reciprocal_square_root(F x) {
  return narrow<F>(1 / std::sqrt(f64{flush_if_f32(x)}));
}

// By Taylor's series, which unlike the math library's function can be vectorised.
template <Float F>
F exp2(F x) {
  const f32 limited = x < -160 ? -160 : x > 130 ? 130 : f32{x};
  const f32 whole = round_to_even(is_nan(limited) ? 0 : limited);
  const f64 rest = (limited - whole) * std::numbers::ln2;
  f64 sum = 1;
#pragma unroll
  for (int term = 10; term > 0; --term) sum = 1 + rest * (1.0 / term) * sum;
  return flush_if_f32(narrow<F>(sum * power_of_two<f64>(static_cast<int>(whole))));
}

template <Float F>
F log2(F x) {
  const f32 input = flush_if_f32(x);
  return static_cast<F>(input < 0 ? -std::numeric_limits<f32>::quiet_NaN() : std::log2(input));
}

// The argument counts whole turns. Folding it first makes the quarter turns exact.
template <Float F>
F sine(F turns) {
  const f64 part = f64{turns} - round_to_even<f64>(turns);
  const f64 folded = magnitude(part) > 0.25 ? std::copysign(0.5, part) - part : part;
  return is_zero(turns) ? turns : narrow<F>(std::sin(2 * std::numbers::pi * folded));
}

template <Float F>
F cosine(F turns) {
  const f64 part = f64{turns} - round_to_even<f64>(turns);
  if (is_nan(part)) return narrow<F>(part);
  return narrow<F>(std::sin(2 * std::numbers::pi * (0.25 - magnitude(part))));
}

// The 53 bits of 2/pi that range reduction needs for a number of this size. `segment` picks the
// most significant such bits, the next ones, and so on.
inline f64 two_over_pi_segment(f64 x, u32 segment) {
  static constexpr u64 fraction_words[] = {
      0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561,
      0xb7246e3a424dd2e0, 0x06492eea09d1921c, 0xfe1deb1cb129a73e, 0xe88235f52ebb4484,
      0xe99c7026b45f7e41, 0x3991d639835339f4, 0x9c845f8bbdf9283b, 0x1ff897ffde05980f,
      0xef2f118b5a0a6d1f, 0x6d367ecf27cb09b7, 0x4f463f669e5fea2d, 0x7527bac7ebe5f17b,
      0x3d0739f78a5292ea, 0x6bfb5fb11f8d5d08, 0x56033046fc7b0000};
  const auto word = [](std::size_t at) {
    return at < std::size(fraction_words) ? fraction_words[at] : 0;
  };
  const int size = biased_exponent(x);
  const int skip = static_cast<int>(segment & 31) * 53 + std::max(size - 1077, 0);
  const u64 bits =
      __builtin_elementwise_fshl(word(skip / 64), word(skip / 64 + 1), static_cast<u64>(skip));
  return std::ldexp(static_cast<f64>(bits >> 11), -53 - skip + (size >= 1968 ? 128 : 0));
}

}  // namespace wavekiln::emu::sem
