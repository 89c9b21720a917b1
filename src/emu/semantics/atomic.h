// What an atomic instruction stores, given what memory held. Most are plain arithmetic from the
// other files; these are the rest.
#pragma once

#include "emu/semantics/float_bits.h"

namespace wavekiln::emu::sem {

template <class T>
T exchange(T /*old*/, T value) {
  return value;
}
template <class T>
T compare_and_swap(T old, T expected, T value) {
  return old == expected ? value : old;
}
template <class T>
T swap_if_equal(T old, T value, T expected) {
  return compare_and_swap(old, expected, value);
}
template <class T>
T increment_to_limit(T old, T limit) {
  return old >= limit ? 0 : old + 1;
}
template <class T>
T decrement_from_limit(T old, T limit) {
  return old == 0 || old > limit ? limit : old - 1;
}
template <class T>
T clear_and_set(T old, T clear, T set) {
  return (old & ~clear) | set;
}

inline f32 flushed_add(f32 old, f32 value) { return flush(flush(old) + flush(value)); }

inline u32 add_f16_pairs(u32 old, u32 value) {
  const auto sum = [&](u32 at) {
    return u32{bits_of<f16>(from_bits<f16>(old >> at) + from_bits<f16>(value >> at))};
  };
  return sum(0) | sum(16) << 16;
}

// An f32 has more than twice the digits of a bf16, so rounding twice is safe.
inline u32 add_bf16_pairs(u32 old, u32 value) {
  const auto sum = [&](u32 at) {
    return u32{to_bf16(from_bits<f32>(old >> at << 16) + from_bits<f32>(value >> at << 16))};
  };
  return sum(0) | sum(16) << 16;
}

inline u32 subtract_if_enough(u32 old, u32 value) { return old >= value ? old - value : old; }

// Each half is stored only if its top bit is set, and without that bit.
inline u64 exchange_marked_halves(u64 old, u64 value) {
  const u64 marks = value & 0x8000'0000'8000'0000;
  const u64 chosen = (marks >> 31) * UINT32_MAX;
  return (old & ~chosen) | (value & chosen & ~marks);
}

// A barrier in LDS has how many more arrivals it needs, less one, in 29 bits. Above them are its
// phase, which the borrow changes, and from bit 32 on the count to start again with.
inline u64 arrive_at_barrier(u64 old, u64 arrivals) {
  constexpr u32 pending = (1U << 29) - 1;
  const auto state = static_cast<u32>(old - arrivals);
  const bool is_complete = (state >> 28 & 1) != 0;
  return old >> 32 << 32 | (is_complete ? (state & ~pending) | static_cast<u16>(old >> 32) : state);
}

inline u32 subtract_or_add(u32 old, u32 down, u32 up) {
  return old >= down ? old - down : old + up;
}

}  // namespace wavekiln::emu::sem
