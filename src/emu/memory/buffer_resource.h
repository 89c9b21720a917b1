#pragma once

#include "emu/semantics/types.h"
#include "support/bytes.h"
#include "target/processor.h"

namespace wavekiln::emu {

// The first four are RDNA's OOB_SELECT.
enum class RangeCheck : u8 { index_and_stride, index, not_empty, bytes, none };

// The four SGPRs that describe a buffer, "V#" in the manuals.
struct BufferResource {
  u64 location;
  u32 records;  // Bytes or elements, by the range check.
  u32 flags;

  // What the runtime gives a kernel for its private memory.
  static BufferResource for_scratch(u64 base, const Processor& processor, unsigned lanes) {
    const u32 check = processor.is_rdna() ? static_cast<u32>(RangeCheck::not_empty) << 28 : 0;
    return {base | u64{1} << 63, UINT32_MAX, (lanes == 32 ? 2U : 3U) << 21 | 1U << 23 | check};
  }

  [[nodiscard]] u64 base() const { return location & ((u64{1} << 48) - 1); }
  [[nodiscard]] u32 stride() const { return bit_field(location, 48, 14); }
  // How many bytes of an element stay together. Zero if the buffer is not swizzled.
  [[nodiscard]] u32 swizzle_bytes(const Processor& processor) const {
    const u32 setting = bit_field(location, 62, 2);
    if (processor.family >= Family::rdna3) return setting == 0 ? 0 : 2U << setting;
    return setting >= 2 ? 4 : 0;
  }
  // How many neighbouring indices are interleaved.
  [[nodiscard]] u32 index_stride() const { return 8U << bit_field(flags, 21, 2); }
  [[nodiscard]] bool adds_lane() const { return bit_field(flags, 23, 1) != 0; }

  [[nodiscard]] RangeCheck range_check(const Processor& processor, bool has_index) const {
    if (processor.is_rdna()) return static_cast<RangeCheck>(bit_field(flags, 28, 2));
    if (has_index && stride() != 0) return RangeCheck::index;
    return adds_lane() ? RangeCheck::none : RangeCheck::bytes;
  }

  // Where a formatted load's component comes from: 0 and 1 are constants, and 4 to 7 channels.
  [[nodiscard]] u32 selector(unsigned component) const {
    return bit_field(flags, 3 * component, 3);
  }
  // As a tbuffer instruction would give it.
  [[nodiscard]] u32 format(const Processor& processor) const {
    if (processor.is_rdna()) return bit_field(flags, 12, processor.family == Family::rdna2 ? 7 : 6);
    return bit_field(flags, 15, 4) | bit_field(flags, 12, 3) << 4;
  }
};

}  // namespace wavekiln::emu
