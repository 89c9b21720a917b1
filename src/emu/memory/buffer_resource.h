#pragma once

#include "emu/semantics/types.h"
#include "formats/target/processor.h"
#include "support/bytes.h"

namespace wavekiln::emu {

// The four SGPRs that describe a buffer, "V#" in the manuals.
struct BufferResource {
  u64 location;
  u32 size;  // Bytes or elements, by the range check.
  u32 flags;

  // What the runtime gives a kernel for its private memory.
  static BufferResource for_scratch(u64 base, const Processor& processor, unsigned lanes) {
    // RDNA needs a format, here of 32-bit integers, and is told to check only for no records.
    const u32 rdna_bits = processor.is_rdna() ? 20U << 12 | 2U << 28 : 0;
    return {base | u64{1} << 63, UINT32_MAX, (lanes == 32 ? 2U : 3U) << 21 | 1U << 23 | rdna_bits};
  }

  [[nodiscard]] u64 base(const Processor& processor) const {
    return location & ((u64{1} << (processor.has_large_buffers() ? 57 : 48)) - 1);
  }
  [[nodiscard]] u64 records(const Processor& processor) const {
    if (!processor.has_large_buffers()) return size;
    return location >> 57 | u64{size} << 7 | u64{bit_field(flags, 0, 6)} << 39;
  }
  [[nodiscard]] u32 stride(const Processor& processor) const {
    return processor.has_large_buffers() ? bit_field(flags, 12, 14) : bit_field(location, 48, 14);
  }
  // How many bytes of an element stay together. Zero if the buffer is not swizzled.
  [[nodiscard]] u32 swizzle_bytes(const Processor& processor) const {
    if (processor.has_large_buffers()) return 16 * bit_field(flags, 28, 1);
    const u32 setting = bit_field(location, 62, 2);
    if (processor.family >= Family::rdna3) return setting == 0 ? 0 : 2U << setting;
    return setting >= 2 ? 4 : 0;
  }
  // How many neighbouring indices are interleaved.
  [[nodiscard]] u32 index_stride(const Processor& processor) const {
    return processor.has_large_buffers() ? 32 : 8U << bit_field(flags, 21, 2);
  }

  // These two are only in a large buffer, and the rest only in the others.
  [[nodiscard]] u32 stride_scale() const {
    return std::array{1, 4, 8, 32}[bit_field(flags, 26, 2)];
  }
  [[nodiscard]] bool keeps_to_stride() const { return bit_field(flags, 29, 1) != 0; }

  [[nodiscard]] bool adds_lane() const { return bit_field(flags, 23, 1) != 0; }

  // RDNA's choice of a range check.
  [[nodiscard]] u32 oob_select() const { return bit_field(flags, 28, 2); }
  // Before RDNA. With ADD_TID, a plain access takes these bits for the top of the stride.
  [[nodiscard]] u32 data_format() const { return bit_field(flags, 15, 4); }

  // Where a formatted load's component comes from: 0 and 1 are constants, and 4 to 7 channels.
  [[nodiscard]] u32 selector(unsigned component) const {
    return bit_field(flags, 3 * component, 3);
  }
  // As a tbuffer instruction would give it.
  [[nodiscard]] u32 format(const Processor& processor) const {
    if (processor.is_rdna()) return bit_field(flags, 12, processor.major == 10 ? 7 : 6);
    return data_format() | bit_field(flags, 12, 3) << 4;
  }
  // A resource with no format has no memory behind it, whatever its other fields say.
  [[nodiscard]] bool has_format(const Processor& processor) const {
    return (processor.is_rdna() ? format(processor) : data_format()) != 0;
  }
};

}  // namespace wavekiln::emu
