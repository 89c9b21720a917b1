// A VGPR holds a *progression* if its lanes count up evenly, as 100, 104, 108 and so on do. The
// difference between neighbours is its *stride*. passes/progressions.h says what that is good for.
#pragma once

#include <bit>
#include <optional>

#include "emu/ir/micro_op.h"

namespace wavekiln::emu {

// A bit for each of the VGPRs that are followed.
using VgprSet = u64;

constexpr VgprSet vgprs_in(Place place) {
  const unsigned number = place.first - row::first_vgpr;
  if (!place.is_vgpr() || number >= followed_vgprs) return 0;
  return ((VgprSet{1} << place.count) - 1) << number;
}

inline VgprSet vgprs_written_by(const MicroOp& op) {
  return op.writes(state::any_vgpr) ? ~VgprSet{0} : vgprs_in(op.dst);
}

// Lane l of a known VGPR holds its first lane's value + l * stride, and all lanes agree in the top
// bit. So it is a progression as a signed number too, and it does not wrap.
struct Progressions {
  static constexpr u32 widest_stride = 1 << 22;

  VgprSet known = 0;
  VgprSet unwritten = 0;  // Of those, the ones whose rows hold something else.
  std::array<u32, followed_vgprs> strides{};

  // v0 counts up by one.
  static Progressions of_ids() { return {.known = 1, .strides = {1}}; }

  // Without one, nothing is followed any longer.
  [[nodiscard]] bool has_stride() const { return strides != decltype(strides){}; }

  [[nodiscard]] std::optional<u32> stride_of(Row row) const;
  // Of one row as a 32-bit number, or of two as a 64-bit one.
  [[nodiscard]] std::optional<u32> stride_of(Place value) const;

  void set(Row row, u32 stride);
  void forget(VgprSet vgprs);

  auto operator<=>(const Progressions&) const = default;
};

// Where the first lane of a known VGPR is kept.
constexpr u16 first_lane_slot(Row row) {
  return row == row::zero ? slot::zero : slot::first_lanes + row - row::first_vgpr;
}

}  // namespace wavekiln::emu
