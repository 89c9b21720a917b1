#pragma once

#include "emu/semantics/types.h"
#include "support/bytes.h"

namespace wavekiln::emu {

// The four SGPRs that describe a buffer, "V#" in the manuals, as GFX9 lays them out.
struct BufferResource {
  u64 location;
  u32 records;  // Bytes, or elements if the access has an index.
  u32 flags;

  // What the runtime gives a kernel for its private memory.
  static BufferResource for_scratch(u64 base) {
    return {base | u64{1} << 63, UINT32_MAX, 3U << 21 | 1U << 23};
  }

  [[nodiscard]] u64 base() const { return location & ((u64{1} << 48) - 1); }
  [[nodiscard]] u32 stride() const { return bit_field(location, 48, 14); }
  [[nodiscard]] bool is_swizzled() const { return bit_field(location, 63, 1) != 0; }
  // How many neighbouring indices have their dwords interleaved.
  [[nodiscard]] u32 index_stride() const { return 8U << bit_field(flags, 21, 2); }
  [[nodiscard]] bool adds_lane() const { return bit_field(flags, 23, 1) != 0; }
  [[nodiscard]] bool is_scratch() const {
    return is_swizzled() && adds_lane() && index_stride() == 64;
  }
};

}  // namespace wavekiln::emu
