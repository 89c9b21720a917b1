// The check that stands between a kernel and the host's memory.
#pragma once

#include "emu/interpreter/wave.h"

namespace wavekiln::emu {

// Looks the bytes up and remembers their region. Null if the step may not touch them.
const Region* look_up_region(Wave& wave, const Step& step, u64 address, u64 size);

// An instruction mostly stays within one allocation, so the last one it used is tried first.
inline const Region* region_holding(Wave& wave, const Step& step, u64 address, u64 size) {
  const Region& last = wave.memory.remembered_regions[step.region_hint];
  if (last.holds(address, size) && (last.is_writable || !step.is_store)) [[likely]] {
    return &last;
  }
  return look_up_region(wave, step, address, size);
}

// Throws the Fault that explains why the access is not allowed.
[[noreturn]] void refuse_access(const Wave& wave, const Step& step, u64 address, unsigned lane);

inline const Region& require_region(Wave& wave, const Step& step, u64 address, u64 size,
                                    unsigned lane) {
  const Region* region = region_holding(wave, step, address, size);
  if (region == nullptr) [[unlikely]] {
    refuse_access(wave, step, address, lane);
  }
  return *region;
}

[[noreturn]] void refuse_scratch(const Wave& wave, const Step& step, u32 offset, unsigned lane);
[[noreturn]] void refuse_atomic(const Step& step, std::string_view where, unsigned lane);

}  // namespace wavekiln::emu
