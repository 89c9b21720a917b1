// Dot products, sums of differences and cube maps: instructions that see several small numbers.
#pragma once

#include "emu/semantics/bitwise.h"
#include "emu/semantics/floating.h"
#include "emu/semantics/integer.h"
#include "support/bytes.h"

namespace wavekiln::emu::sem {

// The elements have `Size` bits, and a sign if their register's type has one.
template <u32 Size, class A, class B, class Sum>
Sum dot_sum(A a, B b, Sum sum) {
#pragma unroll
  for (u32 at = 0; at < 32; at += Size) {
    sum +=
        static_cast<Sum>(extract_field(a, at, Size)) * static_cast<Sum>(extract_field(b, at, Size));
  }
  return sum;
}

template <class A, u32 Size, class B = A>
u32 dot(A a, B b, u32 sum) {
  return dot_sum<Size>(a, b, sum);
}
template <class A, u32 Size, class B = A, class Sum = A>
Sum dot_saturating(A a, B b, Sum sum) {
  return saturate<Sum>(dot_sum<Size>(a, b, i64{sum}));
}

inline f32 dot_bf16(u32 a, u32 b, f32 sum) {
  const auto product = [&](u32 at) {
    return from_bits<f32>(a >> at << 16) * from_bits<f32>(b >> at << 16);
  };
  return product(0) + product(16) + sum;
}

inline f32 dot_halves(u32 a, u32 b, f32 sum) {
  const auto product = [&](u32 at) {
    return f32{from_bits<f16>(a >> at)} * f32{from_bits<f16>(b >> at)};
  };
  return flush(flush(sum) + product(0) + product(16));
}

inline u32 sum_of_bytes(u32 bytes) {
  const u32 halves = (bytes & 0x00ff'00ff) + (bytes >> 8 & 0x00ff'00ff);
  return halves * 0x1'0001 >> 16;
}

// Of all four pairs of bytes at once. Each difference is in its own byte.
inline u32 byte_differences(u32 a, u32 b) {
  const u32 means_of_b_and_not_a = (~a & b) + ((~a ^ b) >> 1 & 0x7f7f'7f7f);
  const u32 b_is_larger = spread_top_bits(means_of_b_and_not_a);
  return (a ^ b_is_larger) - (b ^ b_is_larger);
}

// With `Masked`, bytes whose reference is zero do not count.
template <u32 Size, bool Masked = false>
u32 sum_of_differences(u32 values, u32 references, u32 sum) {
  static_assert(Size == 8 || !Masked);
  if constexpr (Size == 8) {
    const u32 counted = Masked ? bytes_at_least(1, references) : ~0U;
    return sum + sum_of_bytes(byte_differences(values, references) & counted);
  }
#pragma unroll
  for (u32 at = 0; at < 32; at += Size) {
    const u32 value = keep_low(values >> at, Size);
    const u32 reference = keep_low(references >> at, Size);
    sum += max(value, reference) - min(value, reference);
  }
  return sum;
}

inline u32 sum_of_differences_high(u32 values, u32 references, u32 sum) {
  return (sum_of_differences<8>(values, references, 0) << 16) + sum;
}

template <u32 (*Sum)(u32, u32, u32)>
u32 sum_saturating(u32 values, u32 references, u32 sum) {
  return add_saturating(Sum(values, references, 0), sum);
}

// The same at four byte offsets into the window, each with its own 16-bit sum.
template <bool Masked, bool Saturates = false>
u64 four_sums_of_differences(u64 window, u32 references, u64 sums) {
  // In dwords, of which the host's vectors hold twice as many.
  const auto at = [&](u32 step) -> u32 {
    const u32 values = __builtin_elementwise_fshr(static_cast<u32>(window >> 32),
                                                  static_cast<u32>(window), 8 * step);
    const u32 sum =
        sum_of_differences<8, Masked>(values, references, static_cast<u16>(sums >> 16 * step));
    return Saturates ? saturate<u16>(sum) : static_cast<u16>(sum);
  };
  return (at(0) | at(1) << 16) | u64{at(2) | at(3) << 16} << 32;
}

inline u32 average_bytes(u32 a, u32 b, u32 round_up) {
  u32 result = 0;
  for (u32 at = 0; at < 32; at += 8) {
    result |= (((a >> at) & 0xff) + ((b >> at) & 0xff) + ((round_up >> at) & 1)) / 2 << at;
  }
  return result;
}

struct CubeFace {
  f32 id, s, t, major_axis;
};

inline CubeFace cube_face(f32 x, f32 y, f32 z) {
  const bool faces_z = magnitude(z) >= magnitude(x) && magnitude(z) >= magnitude(y);
  const bool faces_y = !faces_z && magnitude(y) >= magnitude(x);
  const auto by_axis = [&](f32 for_x, f32 for_y, f32 for_z) {
    return faces_z ? for_z : faces_y ? for_y : for_x;
  };
  const f32 major = by_axis(x, y, z);
  const auto by_side = [&](f32 value) { return major < 0 ? -value : value; };
  return {by_axis(0, 2, 4) + static_cast<f32>(major < 0), by_axis(by_side(-z), x, by_side(x)),
          faces_y ? by_side(z) : -y, 2 * major};
}

template <f32 CubeFace::* Part>
f32 cube(f32 x, f32 y, f32 z) {
  return cube_face(x, y, z).*Part;
}

}  // namespace wavekiln::emu::sem
