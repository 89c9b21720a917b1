// The 64-byte kernel descriptor, the ".kd" symbol of a kernel. The command processor reads it to
// learn where the code starts, what to allocate, and which registers to fill before the first
// instruction. The layout is that of LLVM's AMDHSAKernelDescriptor.h.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "formats/target/processor.h"
#include "support/bytes.h"

namespace wavekiln {

// In the order in which the enabled ones fill s0 and up; also their bit in `properties`.
enum class UserSgpr : std::uint8_t {
  private_segment_buffer,
  dispatch_pointer,
  queue_pointer,
  kernarg_pointer,
  dispatch_id,
  flat_scratch_init,
  private_segment_size,
  end,
};

struct KernelDescriptor {
  std::uint32_t lds_bytes;
  std::uint32_t scratch_bytes;
  std::uint32_t kernarg_bytes;
  std::array<std::byte, 4> reserved0;
  std::int64_t entry_offset;  // From the descriptor itself.
  std::array<std::byte, 20> reserved1;
  std::uint32_t rsrc3;
  std::uint32_t rsrc1;
  std::uint32_t rsrc2;
  std::uint16_t properties;
  std::uint16_t kernarg_preload;
  std::array<std::byte, 4> reserved2;

  // The size of a block depends on the processor.
  [[nodiscard]] unsigned vgpr_blocks() const { return bit_field(rsrc1, 0, 6) + 1; }
  [[nodiscard]] unsigned sgpr_blocks() const { return bit_field(rsrc1, 6, 4) + 1; }
  [[nodiscard]] unsigned accumulator_offset() const { return (bit_field(rsrc3, 0, 6) + 1) * 4; }
  [[nodiscard]] unsigned float_mode() const { return bit_field(rsrc1, 12, 8); }
  [[nodiscard]] bool dx10_clamp() const { return bit_field(rsrc1, 21, 1) != 0; }
  [[nodiscard]] bool ieee_mode() const { return bit_field(rsrc1, 23, 1) != 0; }
  [[nodiscard]] bool fp16_overflow() const { return bit_field(rsrc1, 26, 1) != 0; }

  [[nodiscard]] bool wants_scratch_offset() const { return bit_field(rsrc2, 0, 1) != 0; }
  static unsigned user_sgpr_count_bits(const Processor& processor) {
    return processor.family == Family::cdna5 ? 6 : 5;
  }
  [[nodiscard]] unsigned user_sgpr_count(const Processor& processor) const {
    return bit_field(rsrc2, 1, user_sgpr_count_bits(processor));
  }
  [[nodiscard]] bool wants_workgroup_id(unsigned axis) const {
    return bit_field(rsrc2, 7 + axis, 1) != 0;
  }
  [[nodiscard]] bool wants_workgroup_info() const { return bit_field(rsrc2, 10, 1) != 0; }
  [[nodiscard]] unsigned workitem_id_axes() const { return bit_field(rsrc2, 11, 2) + 1; }

  [[nodiscard]] bool wants(UserSgpr value) const {
    return bit_field(properties, static_cast<unsigned>(value), 1) != 0;
  }
  [[nodiscard]] bool asks_for_wave32() const { return bit_field(properties, 10, 1) != 0; }
  [[nodiscard]] bool is_wave32(const Processor& processor) const {
    return processor.has_only_wave32() || (processor.has_wave32 && asks_for_wave32());
  }
  [[nodiscard]] unsigned named_barriers(const Processor& processor) const {
    return processor.has_named_barriers() ? 4 * bit_field(rsrc3, 14, 3) : 0;
  }
  [[nodiscard]] bool uses_dynamic_stack() const { return bit_field(properties, 11, 1) != 0; }

  // Which dwords of the arguments follow the other user SGPRs.
  [[nodiscard]] unsigned preloaded_count() const { return bit_field(kernarg_preload, 0, 7); }
  [[nodiscard]] unsigned first_preloaded() const { return bit_field(kernarg_preload, 7, 9); }

  // Where the value is if it is wanted. For `end`, how many SGPRs all such values take.
  [[nodiscard]] unsigned sgpr_of(UserSgpr value) const {
    constexpr std::array sizes{4U, 2U, 2U, 2U, 2U, 2U, 1U};
    unsigned number = 0;
    for (unsigned earlier = 0; earlier < static_cast<unsigned>(value); ++earlier)
      number += wants(static_cast<UserSgpr>(earlier)) ? sizes[earlier] : 0;
    return number;
  }

  // How many SGPRs and VGPRs, from the first, hold something when a wave starts.
  [[nodiscard]] unsigned given_sgprs(const Processor& processor) const {
    unsigned count = user_sgpr_count(processor) + (wants_workgroup_info() ? 1 : 0);
    for (unsigned axis = 0; axis < 3 && !processor.has_workgroup_ids_in_ttmps(); ++axis)
      count += wants_workgroup_id(axis) ? 1 : 0;
    return count + (wants_scratch_offset() && !processor.has_architected_scratch() ? 1 : 0);
  }
  [[nodiscard]] unsigned given_vgprs(const Processor& processor) const {
    return processor.packs_workitem_ids() ? 1 : std::min(workitem_id_axes(), 3U);
  }
};

static_assert(sizeof(KernelDescriptor) == 64);

}  // namespace wavekiln
