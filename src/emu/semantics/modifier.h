// What the modifiers do to an operand on its way in, and to a result on its way out.
#pragma once

#include "emu/semantics/bitwise.h"
#include "emu/semantics/float_bits.h"

namespace wavekiln::emu::sem {

template <class T>
T broadcast(Uniform<T> scalar) {
  return scalar.value;
}

// abs and neg: the low half of `masks` has the bits to clear, and the high half those to flip.
inline u32 clear_and_flip(u32 value, Uniform<u64> masks) {
  return (value & ~static_cast<u32>(masks.value)) ^ static_cast<u32>(masks.value >> 32);
}

// The same for the high dword of a pair.
inline u64 clear_and_flip_high(u64 value, Uniform<u64> masks) {
  return (value & ~(masks.value << 32)) ^ (masks.value >> 32 << 32);
}

// A byte or half of a register, as SDWA and op_sel name it.
struct Part {
  u16 offset = 0;
  u16 size = 32;
};

template <class T>
T read_part(T value, Uniform<Part> part) {
  return keep_low(shift_right(value, part.value.offset), part.value.size);
}

// Lower bits become zero, and higher ones follow T's sign.
template <class T>
u32 write_part(T value, Uniform<Part> part) {
  return bits_of(keep_low(value, part.value.size)) << part.value.offset;
}

inline u32 replace_part(u32 value, u32 old, Uniform<Part> part) {
  return blend(write_part(~0U, part), write_part(value, part), old);
}

// omod. It also turns denormals and -0 into +0.
template <Float F>
F scale_result(F x, Uniform<i32> power) {
  const F scaled = x * power_of_two<F>(power.value);
  return biased_exponent(scaled) == 0 ? 0 : scaled;
}

template <Float F>
F clamp_to_unit(F x, Uniform<u32> nan_to_zero) {
  if (is_nan(x)) return nan_to_zero.value != 0 ? 0 : x;
  if (sign_bit(x) != 0) return 0;
  return x > 1 ? 1 : x;
}

// The FP16_OVFL mode. Rounding toward zero gives the largest number for an overflow, and infinity
// only where that is the exact result.
inline f16 undo_overflow(f16 result, f16 toward_zero) {
  return is_infinite(result) ? toward_zero : result;
}

}  // namespace wavekiln::emu::sem
