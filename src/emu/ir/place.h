// Where a wave keeps values. A *row* has a dword for each lane, as a VGPR does. A *slot* has one
// dword for the whole wave, as an SGPR does. A wider value takes neighbours.
#pragma once

#include "emu/semantics/types.h"
#include "isa/instruction.h"

namespace wavekiln::emu {

// The emulator's own rows come first, then the VGPRs and AGPRs.
using Row = u16;
namespace row {
inline constexpr Row zero = 0;
inline constexpr Row staging = 1;          // Four rows, where results wait to be merged under EXEC.
inline constexpr Row first_temporary = 5;  // These last for one instruction.
inline constexpr Row first_vgpr = 128;
inline constexpr Row count = first_vgpr + 1024;
}  // namespace row

// How many VGPRs, from v0, may be known as progressions.
inline constexpr unsigned followed_vgprs = 64;

// The architecture's own numbers, and these after them.
namespace slot {
using namespace isa::reg;
inline constexpr u16 zero = end_of_file;
inline constexpr u16 discard = zero + 4;
inline constexpr u16 wave_lanes = discard + 16;  // A mask of the lanes that the wave has.
inline constexpr u16 hidden_flat_scratch = wave_lanes + 2;  // RDNA's is no operand.
inline constexpr u16 saved_exec = hidden_flat_scratch + 2;
inline constexpr u16 vcc_is_zero = saved_exec + 2;
inline constexpr u16 exec_is_zero = vcc_is_zero + 2;
inline constexpr u16 barrier_phase = exec_is_zero + 2;
inline constexpr u16 scratch_address = barrier_phase + 2;  // The operand src_flat_scratch_base.
inline constexpr u16 tile_cursor = scratch_address + 2;    // How far a tensor instruction has got.
inline constexpr u16 first_lanes = 256;
inline constexpr u16 count = first_lanes + followed_vgprs;
}  // namespace slot

// Some neighbouring rows or slots.
struct Place {
  enum class File : u8 { none, rows, slots };

  File file = File::none;
  u8 count = 0;
  u16 first = 0;

  explicit constexpr operator bool() const { return file != File::none; }
  [[nodiscard]] constexpr unsigned end() const { return first + count; }
  [[nodiscard]] constexpr bool is_vgpr() const {
    return file == File::rows && first >= row::first_vgpr;
  }
  [[nodiscard]] constexpr bool is_temporary() const {
    return file == File::rows && first >= row::first_temporary && first < row::first_vgpr;
  }
  [[nodiscard]] constexpr bool overlaps(Place other) const {
    return file == other.file && first < other.end() && other.first < end();
  }
  bool operator==(const Place&) const = default;
};

constexpr Place rows(unsigned first, unsigned count = 1) {
  return {Place::File::rows, static_cast<u8>(count), static_cast<u16>(first)};
}
constexpr Place slots(unsigned first, unsigned count = 1) {
  return {Place::File::slots, static_cast<u8>(count), static_cast<u16>(first)};
}

// An operand that is in slots, or is a constant. Its value is its slot ORed with its constant,
// which needs no branch: a register has no constant, and a constant has the slot that is zero.
struct Scalar {
  u64 constant = 0;
  u16 slot = slot::zero;
  u8 dwords = 0;  // 0 if there is no operand.

  [[nodiscard]] constexpr bool is_constant() const { return slot == slot::zero; }
};

constexpr Scalar constant(u64 value) { return {value, slot::zero, 2}; }
constexpr Scalar in_slots(unsigned first, unsigned dwords = 1) {
  return {0, static_cast<u16>(first), static_cast<u8>(dwords)};
}

}  // namespace wavekiln::emu
