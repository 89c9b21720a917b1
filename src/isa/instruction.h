// A decoded instruction, free of LLVM's types. Operands are found by role, not by position, so the
// 32-bit, 64-bit, SDWA and DPP encodings of an operation all look alike.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "isa/field.h"
#include "isa/opcode.h"

namespace wavekiln::isa {

// Scalar operand numbers above the general registers, as GFX9 encodes them.
namespace reg {
inline constexpr unsigned flat_scratch = 102;
inline constexpr unsigned vcc = 106;
inline constexpr unsigned first_ttmp = 108;
inline constexpr unsigned m0 = 124;
inline constexpr unsigned null = 125;  // From GFX10 on.
inline constexpr unsigned exec = 126;
inline constexpr unsigned end_of_file = 128;
inline constexpr unsigned scratch_base = 230;  // A pair, where scratch is global.
inline constexpr unsigned shared_base = 235;
inline constexpr unsigned shared_limit = 236;
inline constexpr unsigned private_base = 237;
inline constexpr unsigned private_limit = 238;
inline constexpr unsigned vccz = 251;
inline constexpr unsigned execz = 252;
inline constexpr unsigned scc = 253;
inline constexpr unsigned lds_direct = 254;
}  // namespace reg

inline constexpr std::array source_fields{Field::src0, Field::src1, Field::src2};
inline constexpr std::array modifier_fields{Field::src0_modifiers, Field::src1_modifiers,
                                            Field::src2_modifiers};

inline constexpr std::array y_source_fields{Field::y_src0, Field::y_src1, Field::y_src2};
inline constexpr std::array y_modifier_fields{Field::y_src0_modifiers, Field::y_src1_modifiers,
                                              Field::y_src2_modifiers};

// Bits of the srcN_modifiers fields.
namespace modifier {
inline constexpr unsigned negate = 1;
inline constexpr unsigned absolute = 2;
inline constexpr unsigned negate_high = 2;  // In packed instructions.
inline constexpr unsigned op_sel = 4;
inline constexpr unsigned op_sel_high = 8;
inline constexpr unsigned dst_op_sel = 8;  // In src0_modifiers of the others.
inline constexpr unsigned sign_extend = 16;
}  // namespace modifier

struct Operand {
  enum class Kind : std::uint8_t { absent, constant, scalar, vgpr, agpr };

  Kind kind = Kind::absent;
  // The constant's bits, or the number of the first register.
  std::uint64_t value = 0;
  bool is_high_half = false;     // As in v0.h.
  bool is_literal = false;       // A constant that has a dword of its own, and is not inline.
  bool is_wide_literal = false;  // One that has two.
};

struct Instruction {
  Opcode opcode = Opcode::none;
  Opcode y_opcode = Opcode::none;  // Of the second operation, in a dual-issue instruction.
  std::uint8_t banks = 0;          // Those that its VGPRs' numbers have been moved to. See banks.h.
  std::string_view mnemonic;       // For messages: as this processor spells it, with no _e64.
  unsigned size = 0;
  std::uint8_t traits = 0;
  // The VGPRs of an image instruction's address, which need not be neighbours. Before GFX10 only
  // the first is known, since the resource says how many follow.
  std::uint8_t address_count = 0;
  std::array<std::uint8_t, 16> addresses{};
  std::array<Operand, static_cast<std::size_t>(Field::count)> operands{};

  const Operand& operator[](Field field) const { return operands[static_cast<std::size_t>(field)]; }
  Operand& operator[](Field field) { return operands[static_cast<std::size_t>(field)]; }
  [[nodiscard]] const OpcodeInfo& info() const { return info_of(opcode); }
  [[nodiscard]] bool is_dual() const { return y_opcode != Opcode::none; }

  [[nodiscard]] bool has(Flag flag) const { return info().has(flag); }
  [[nodiscard]] bool has(Field field) const { return (*this)[field].kind != Operand::Kind::absent; }
  [[nodiscard]] bool has(Trait trait) const { return (traits & trait) != 0; }
  // Zero if the field is absent.
  [[nodiscard]] std::uint32_t bits(Field field) const {
    return static_cast<std::uint32_t>((*this)[field].value);
  }
};

}  // namespace wavekiln::isa
