// The registers of one wave.
#pragma once

#include <array>
#include <bit>

#include "emu/ir/mode.h"
#include "emu/ir/place.h"

namespace wavekiln::emu {

// A wave of 32 has rows of this length too. Whatever their upper halves hold is never looked at.
inline constexpr unsigned row_lanes = 64;

using LaneMask = u64;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

// One register across the wave, contiguous so that an instruction is a few host vector operations.
struct alignas(64) Lanes : std::array<u32, row_lanes> {};

struct RegisterFile {
  // In this order, so that the slots and the lowest VGPRs differ in their low 12 address bits.
  std::array<u32, slot::count> slots;
  std::array<Lanes, row::count> rows;
  Mode mode;
  bool is_wave32;

  template <class T>
  [[nodiscard]] T get(u16 slot) const {
    return load<T>(&slots[slot]);
  }

  template <class T>
  void set(u16 slot, T value) {
    store(&slots[slot], value);
  }

  template <class T>
  [[nodiscard]] T read(const Scalar& scalar) const {
    using Whole = std::conditional_t<sizeof(T) == 8, u64, u32>;
    return from_bits<T>(get<Whole>(scalar.slot) | scalar.constant);
  }

  [[nodiscard]] unsigned lane_count() const { return is_wave32 ? 32 : 64; }
  [[nodiscard]] LaneMask lanes() const { return get<LaneMask>(slot::wave_lanes); }
  [[nodiscard]] LaneMask exec() const { return mask(slot::exec) & lanes(); }
  [[nodiscard]] bool is_all_active() const { return (~mask(slot::exec) & lanes()) == 0; }

  // A wave of 32 writes only the low half, and the host stalls on a load that is wider than the
  // store before it. So the halves are loaded apart.
  [[nodiscard]] LaneMask mask(u16 slot) const {
    u32 low = slots[slot];
    asm("" : "+r"(low));
    return low | LaneMask{slots[slot + 1]} << 32;
  }

  // In a wave of 32, a mask is one SGPR.
  void set_mask(u16 slot, LaneMask mask) {
    is_wave32 ? set(slot, static_cast<u32>(mask)) : set(slot, mask);
  }
};

inline u16 flat_scratch_slot(const Processor& processor) {
  return processor.is_rdna() ? slot::hidden_flat_scratch : slot::flat_scratch;
}

template <class Function>
[[gnu::always_inline]] inline void for_each_lane_in(LaneMask lanes, Function function) {
  for (; lanes != 0; lanes &= lanes - 1) function(static_cast<unsigned>(std::countr_zero(lanes)));
}

constexpr bool has_lane(LaneMask lanes, unsigned lane) { return ((lanes >> lane) & 1) != 0; }
constexpr LaneMask first_lanes(unsigned count) { return all_lanes >> (row_lanes - count); }

// Lane 0 if none is active.
constexpr unsigned first_lane(LaneMask lanes) { return std::countr_zero(lanes) % row_lanes; }

}  // namespace wavekiln::emu
