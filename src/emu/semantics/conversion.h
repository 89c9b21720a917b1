// Conversions. Those to an integer saturate, and turn a NaN into zero.
#pragma once

#include "emu/semantics/floating.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu::sem {

template <Float To, class From>
To to_float(From x) {
  // Older hosts convert a u32 by a subtraction, which gives -0 when rounding down.
  if constexpr (std::same_as<From, u32>) {
    const auto as_signed = static_cast<i32>(x);
    return static_cast<To>(as_signed + (as_signed < 0 ? 0x1p32 : 0));
  }
  return static_cast<To>(x);
}

template <std::integral To, Float From>
To to_integer(From value) {
  using Limits = std::numeric_limits<To>;
  using Exact = std::conditional_t<sizeof(From) == 8, f64, f32>;
  const Exact x = value;
  if (x >= static_cast<Exact>(Limits::max())) return Limits::max();
  if (x <= static_cast<Exact>(Limits::min())) return Limits::min();
  return is_nan(x) ? 0 : static_cast<To>(x);
}

inline i32 floor_to_integer(f32 x) { return to_integer<i32>(floor(x)); }
inline i32 round_half_up_to_integer(f32 x) { return to_integer<i32>(floor(x + 0.5)); }

template <u32 Byte>
f32 byte_to_float(u32 bytes) {
  return static_cast<u8>(bytes >> 8 * Byte);
}

// A signed 4-bit number of sixteenths.
inline f32 sixteenths_to_float(u32 bits) {
  return static_cast<f32>(static_cast<i32>(bits << 28) >> 28) / 16;
}

// Maps [0, 1] or [-1, 1] onto the whole range of To.
template <class To, Float From>
To to_normalised(From x) {
  constexpr f32 least = std::is_signed_v<To> ? -1 : 0;
  const f32 limited = is_nan<f32>(x) ? 0 : std::clamp<f32>(x, least, 1);
  // The last place of this sum is worth 1, so its one rounding leaves the integer in its low bits.
  return from_bits<To>(bits_of(std::fma(limited, f32{std::numeric_limits<To>::max()}, 0x1.8p23F)));
}

inline f16 to_half_toward_zero(f32 x) {
  const auto near = static_cast<f16>(x);
  return magnitude<f32>(near) > magnitude(x) ? from_bits<f16>(bits_of(near) - 1) : near;
}

// Converts two numbers, and puts the first in the low half.
template <class From, auto Convert>
u32 convert_and_pack(From low, From high) {
  return bits_of(Convert(low)) | u32{bits_of(Convert(high))} << 16;
}

inline u32 float_into_byte(f32 x, u32 byte, u32 bytes) {
  const u32 shift = byte % 4 * 8;
  return (bytes & ~(0xffU << shift)) | u32{to_integer<u8>(x)} << shift;
}

template <class Byte>
u16 bytes_to_nibbles(u32 bytes) {
  constexpr int least = std::is_signed_v<Byte> ? -8 : 0;
  const auto nibble = [&](u32 index) {
    return (std::clamp<int>(static_cast<Byte>(bytes >> 8 * index), least, least + 15) & 15)
           << 4 * index;
  };
  return nibble(0) | nibble(1) | nibble(2) | nibble(3);
}

inline u16 halves_to_bytes(u32 halves) {
  const auto byte = [](u32 half) { return u32{saturate<u8, i32>(static_cast<i16>(half))}; };
  return byte(halves) | byte(halves >> 16) << 8;
}

}  // namespace wavekiln::emu::sem
