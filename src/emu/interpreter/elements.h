// Elements of any width up to 32 bits, packed without gaps into one lane of neighbouring rows.
#pragma once

#include "emu/interpreter/wave.h"

namespace wavekiln::emu {

inline u32 element_at(const Lanes* rows, unsigned lane, unsigned first_bit, unsigned bits) {
  const u64 both = rows[first_bit / 32][lane] | u64{rows[(first_bit + bits - 1) / 32][lane]} << 32;
  return (both >> first_bit % 32) & ((u64{1} << bits) - 1);
}

// Other bits are kept.
inline void set_element(Lanes* rows, unsigned lane, unsigned first_bit, unsigned bits, u32 value) {
  const u64 mask = ((u64{1} << bits) - 1) << first_bit % 32;
  const u64 placed = (u64{value} << first_bit % 32) & mask;
  u32& low = rows[first_bit / 32][lane];
  low = (low & ~mask) | placed;
  u32& high = rows[(first_bit + bits - 1) / 32][lane];
  high = (high & ~(mask >> 32)) | placed >> 32;
}

}  // namespace wavekiln::emu
