// Which lane each lane reads from, in the instructions that move data sideways.
#pragma once

#include <optional>

#include "emu/semantics/types.h"

namespace wavekiln::emu::sem {

inline constexpr int no_lane = -1;
inline constexpr u32 first_row_share = 0x150;  // CDNA calls it row_newbcast.
inline constexpr u32 first_row_xmask = 0x160;

// RDNA has none of these.
constexpr bool crosses_rows(u32 control) {
  return (control >= 0x130 && control < 0x140) || control == 0x142 || control == 0x143;
}

constexpr u32 quad_source(u32 selectors, u32 lane) {
  return (lane & ~3U) | ((selectors >> lane % 4 * 2) & 3);
}

// Empty if `control` is not a DPP pattern. A row is 16 lanes.
constexpr std::optional<int> dpp_source(u32 control, int lane) {
  const int row = lane & ~15;
  const int column = lane & 15;
  const int count = static_cast<int>(control & 15);
  if (control < 0x100) return quad_source(control, lane);
  if (control > 0x100 && control < 0x110) return column + count < 16 ? lane + count : no_lane;
  if (control > 0x110 && control < 0x120) return column >= count ? lane - count : no_lane;
  if (control > 0x120 && control < 0x130) return row + ((column - count) & 15);
  if ((control & ~15U) == first_row_share) return row + count;
  if ((control & ~15U) == first_row_xmask) return lane ^ count;
  switch (control) {
    case 0x130: return lane < 63 ? lane + 1 : no_lane;  // wave_shl
    case 0x134: return (lane + 1) & 63;                 // wave_rol
    case 0x138: return lane > 0 ? lane - 1 : no_lane;   // wave_shr
    case 0x13c: return (lane - 1) & 63;                 // wave_ror
    case 0x140: return lane ^ 15;                       // row_mirror
    case 0x141: return lane ^ 7;                        // row_half_mirror
    case 0x142: return row > 0 ? row - 1 : no_lane;     // row_bcast:15
    case 0x143: return lane > 31 ? 31 : no_lane;        // row_bcast:31
    default: return std::nullopt;
  }
}

// ds_swizzle_b32 works within each half of the wave.
constexpr u32 swizzle_source(u32 pattern, u32 lane) {
  const u32 half = lane & 32;
  const u32 index = lane & 31;
  const u32 mask = pattern & 31;
  const u32 middle = (pattern >> 5) & 31;
  const u32 top = (pattern >> 10) & 31;
  if (pattern >= 0xe000) {  // FFT
    const u32 reversed = __builtin_bitreverse32(index) >> 27;
    return half | (reversed >> std::popcount(mask)) | (index & mask);
  }
  if (pattern >= 0xc000) {  // Rotate
    const u32 rotated = (top & 1) != 0 ? index - middle : index + middle;
    return half | (index & mask) | (rotated & ~mask & 31);
  }
  if (pattern >= 0x8000) return quad_source(pattern, lane);
  return half | (((index & mask) | middle) ^ top);
}

}  // namespace wavekiln::emu::sem
