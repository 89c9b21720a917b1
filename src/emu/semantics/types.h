// The meaning of each instruction is a plain function of one lane's values, in this folder. It
// knows nothing of registers, EXEC, modifiers or encodings: exec/ reads the function's signature
// and builds those around it. Scalar and vector instructions share a function where they agree.
#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace wavekiln::emu {

using u8 = std::uint8_t;
using u16 = std::uint16_t;
using u32 = std::uint32_t;
using u64 = std::uint64_t;
using i8 = std::int8_t;
using i16 = std::int16_t;
using i32 = std::int32_t;
using i64 = std::int64_t;
using f16 = _Float16;
using f32 = float;
using f64 = double;

template <class T>
concept Float = std::same_as<T, f16> || std::floating_point<T>;

// The unsigned integer of T's size.
template <class T>
using Bits = std::conditional_t<
    sizeof(T) == 1, u8,
    std::conditional_t<sizeof(T) == 2, u16, std::conditional_t<sizeof(T) == 4, u32, u64>>>;

template <class T>
inline constexpr u32 width = sizeof(T) * 8;

template <class T>
constexpr Bits<T> bits_of(T value) {
  return std::bit_cast<Bits<T>>(value);
}

// From the low bits.
template <class T>
constexpr T from_bits(u64 bits) {
  return std::bit_cast<T>(static_cast<Bits<T>>(bits));
}

// A parameter that is one bit: the lane's bit of VCC or another mask, or SCC.
struct Flag {
  bool is_set;
};

// A result together with such a bit.
template <class T>
struct Flagged {
  T value;
  bool flag;
};

// A parameter that is the lane's own number.
struct LaneId {
  u32 value;
};

// A parameter that is the same in all lanes.
template <class T>
struct Uniform {
  T value;
};

}  // namespace wavekiln::emu
