// The emulator's own instruction set. A machine instruction is translated once into one or a few
// steps, each a handler with its operands resolved. A handler does its work and then jumps straight
// into the next step's handler, so there is no dispatch loop.
#pragma once

#include <array>

#include "emu/semantics/types.h"
#include "isa/instruction.h"

namespace wavekiln::emu {

struct Step;
struct Wave;

using Handler = void (*)(Wave&, const Step*);

// The number of a row of lanes: a few of the emulator's own, then the VGPRs and AGPRs. A 64-bit
// value takes two neighbours.
using Row = u16;

namespace row {
inline constexpr Row zero = 0;
inline constexpr Row staging = 1;  // Four rows, where results wait to be merged under EXEC.
inline constexpr Row first_temporary = 5;
inline constexpr Row first_vgpr = 64;
inline constexpr Row count = first_vgpr + 512;
}  // namespace row

// How many VGPRs, from v0, may be known as progressions.
inline constexpr unsigned followed_vgprs = 64;

// Slots of the scalar file: the architecture's own numbers, and these after them.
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
inline constexpr u16 first_lanes = 256;
inline constexpr u16 count = first_lanes + followed_vgprs;
}  // namespace slot

// A scalar operand. Its value is its slot ORed with its constant, which needs no branch: a register
// has no constant, and a constant has the slot that is always zero.
struct Scalar {
  u64 constant = 0;
  u16 slot = slot::zero;
};

struct Step {
  Handler run = nullptr;
  std::array<Scalar, 2> scalar{};
  mutable const Step* target = nullptr;  // A branch's, once it has been taken.
  u32 address = 0;                       // Of the machine instruction, in the CodeMap.
  i32 offset = 0;
  u16 dst = 0;  // A row or a slot.
  std::array<Row, 3> src{};
  u16 flag_in = slot::zero;
  u16 flag_out = slot::discard;
  u8 bytes = 0;        // Of a memory access, for each lane.
  u8 region_hint = 0;  // Which of the wave's remembered regions to try first.
  bool is_store = false;
  bool obeys_exec = true;  // Temporaries may be written in every lane.

  // What Emitter::keep was given, if its result is in scalar[1].
  template <class T>
  [[nodiscard]] const T& kept() const {
    return *std::bit_cast<const T*>(scalar[1].constant);
  }
};

}  // namespace wavekiln::emu
