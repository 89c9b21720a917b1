#pragma once

#include "emu/semantics/types.h"
#include "formats/object/descriptor.h"
#include "formats/target/processor.h"
#include "isa/banks.h"
#include "support/bytes.h"

namespace wavekiln::emu {

enum class Rounding : u8 { nearest_even, upward, downward, toward_zero };

// The wave's MODE register. Code is translated for one value of it, so no handler ever tests it.
// f32 has its own float settings; f16 and f64 share theirs.
struct Mode {
  static constexpr u32 gpr_indexing_bit = 1U << 27;
  static constexpr u32 vector_skip_bit = 1U << 28;

  u32 bits = 0;

  static Mode from(const KernelDescriptor& descriptor, const Processor& processor) {
    const u32 nan_bits = u32{descriptor.dx10_clamp()} << 8 | u32{descriptor.ieee_mode()} << 9;
    return {descriptor.float_mode() | (processor.has_ieee_mode() ? nan_bits : 0) |
            u32{descriptor.fp16_overflow()} << 23};
  }

  // The queries below go by GFX9's bits. This gives the bits that mean there what these mean on
  // the processor.
  [[nodiscard]] Mode as_meant_by(const Processor& processor) const {
    if (!processor.is_rdna()) return *this;
    const u32 shared = bits & (gpr_indexing_bit - 1);
    return {processor.has_ieee_mode() ? shared : (shared & ~(1U << 9)) | 1U << 8};
  }

  [[nodiscard]] isa::Banks banks(const Processor& processor) const {
    return processor.has_vgpr_banks() ? isa::banks_in_mode(bits) : 0;
  }

  // Rounding to nearest and keeping denormals.
  [[nodiscard]] Mode with_plain_floats() const { return {(bits & ~0xffU) | 0xf0}; }

  [[nodiscard]] Rounding rounding(bool is_f32) const {
    return static_cast<Rounding>(bit_field(bits, is_f32 ? 0 : 2, 2));
  }
  [[nodiscard]] bool flushes_inputs(bool is_f32) const { return !bit(is_f32 ? 4 : 6); }
  [[nodiscard]] bool flushes_results(bool is_f32) const { return !bit(is_f32 ? 5 : 7); }
  [[nodiscard]] bool clamps_nan_to_zero() const { return bit(8); }
  [[nodiscard]] bool is_ieee() const { return bit(9); }
  [[nodiscard]] bool clamps_f16_overflow() const { return bit(23); }
  [[nodiscard]] bool indexes_vgprs() const { return (bits & gpr_indexing_bit) != 0; }
  [[nodiscard]] bool skips_vector_instructions() const { return (bits & vector_skip_bit) != 0; }

 private:
  [[nodiscard]] bool bit(unsigned number) const { return bit_field(bits, number, 1) != 0; }
};

}  // namespace wavekiln::emu
