// The classes of instruction that the manuals' rules speak of. One instruction is often in several.
#pragma once

#include <cstdint>

#include "isa/counters.h"
#include "isa/effects.h"

namespace wavekiln::code {

using Kinds = std::uint64_t;

namespace kind {

constexpr Kinds bit(unsigned number) { return Kinds{1} << number; }

// Every vector ALU instruction is exactly one of these.
inline constexpr Kinds plain_valu = bit(0);
inline constexpr Kinds vector_nop = bit(1);
inline constexpr Kinds transcendental = bit(2);
inline constexpr Kinds dot = bit(3);
inline constexpr Kinds agpr_read = bit(4);
inline constexpr Kinds agpr_write = bit(5);
inline constexpr Kinds wmma = bit(6);
inline constexpr Kinds short_xdl = bit(7);  // A short one takes two passes.
inline constexpr Kinds long_xdl = bit(8);
inline constexpr Kinds short_sgemm = bit(9);  // From CDNA 3 on, an MFMA with f32 inputs.
inline constexpr Kinds long_sgemm = bit(10);
inline constexpr Kinds small_dgemm = bit(11);
inline constexpr Kinds large_dgemm = bit(12);

inline constexpr Kinds xdl = short_xdl | long_xdl;
inline constexpr Kinds sgemm = short_sgemm | long_sgemm;
inline constexpr Kinds dgemm = small_dgemm | large_dgemm;
inline constexpr Kinds mfma = xdl | sgemm | dgemm;
inline constexpr Kinds valu = bit(13) - 1;

inline constexpr Kinds valu_sgpr_write = bit(13);  // VCC and EXEC included.
inline constexpr Kinds valu_exec_write = bit(14);
inline constexpr Kinds partial_write = bit(15);  // Its result is shifted to a part of a VGPR.
inline constexpr Kinds dpp = bit(16);
inline constexpr Kinds lane_read = bit(17);
inline constexpr Kinds lane_write = bit(18);
inline constexpr Kinds permlane = bit(19);
inline constexpr Kinds div_fmas = bit(20);
inline constexpr Kinds fma_f64 = bit(21);
inline constexpr Kinds zero_flag_read = bit(22);  // Has VCCZ or EXECZ as a source.
inline constexpr Kinds carry_in = bit(23);
inline constexpr Kinds cndmask = bit(24);

inline constexpr Kinds vmem = bit(25);
inline constexpr Kinds lds = bit(26);
inline constexpr Kinds smem = bit(27);
inline constexpr Kinds flat = bit(28);
inline constexpr Kinds wide_store = bit(29);  // Of more than 64 bits, read after it has issued.
inline constexpr Kinds lds_read = bit(30);
inline constexpr Kinds float_atomic = bit(31);

inline constexpr Kinds nop = bit(32);
inline constexpr Kinds barrier = bit(33);
inline constexpr Kinds valu_drain = bit(34);  // Waits for all results of the vector ALU.
inline constexpr Kinds setreg = bit(35);
inline constexpr Kinds getreg = bit(36);
inline constexpr Kinds denorm_mode = bit(37);
inline constexpr Kinds salu_m0_write = bit(38);
inline constexpr Kinds m0_message = bit(39);  // Sends M0 out, as s_sendmsg and GDS do.
inline constexpr Kinds m0_address = bit(40);  // Takes an address or an index from M0.
inline constexpr Kinds exec_write = bit(41);
inline constexpr Kinds get_pc = bit(42);
inline constexpr Kinds wide_offset_store = bit(43);  // As wide, with an offset in an SGPR.

inline constexpr Kinds salu = bit(44);
inline constexpr Kinds control = bit(45);  // Any other scalar instruction that is no s_nop.
inline constexpr Kinds branch = bit(46);
inline constexpr Kinds packed = bit(47);
// LLVM takes it for a partial write, since op_sel_hi has the bit that elsewhere means that.
inline constexpr Kinds seeming_partial_write = bit(48);
inline constexpr Kinds dual_issue = bit(49);
inline constexpr Kinds load_to_lds = bit(50);
inline constexpr Kinds set_vskip = bit(51);
inline constexpr Kinds trap_return = bit(52);
inline constexpr Kinds free_vgprs = bit(53);
inline constexpr Kinds long_image = bit(54);    // With its addresses in two or more further dwords.
inline constexpr Kinds odd_buffer = bit(55);    // With bit 1 or 2 of its offset set.
inline constexpr Kinds source_drain = bit(56);  // Waits until memory has read all its sources.
inline constexpr Kinds scalar_drain = bit(57);  // Waits for the scalar ALU's results.
inline constexpr Kinds scalar_load_drain = bit(58);
inline constexpr Kinds store_drain = bit(59);
inline constexpr Kinds valu_mask_write = bit(60);  // A valu_sgpr_write that is no lane_read.

inline constexpr Kinds lds_barrier = bit(61);  // It may tell other waves that a copy is done.
inline constexpr Kinds memory = vmem | lds;
inline constexpr Kinds any_but_nop = valu | memory | smem | salu | control;

}  // namespace kind

Kinds kinds_of(const isa::Instruction& instruction, const isa::Effects& effects,
               const Processor& processor);

// How many times an MFMA instruction goes through the matrix core, at four cycles each. For WMMA on
// gfx1250, how many vector instructions run beside it.
unsigned passes_of(const isa::Instruction& instruction, const Processor& processor);

// CDNA 3 moved f32 inputs off the XDL pipeline, and lets vector instructions overlap more.
inline bool is_cdna3_or_later(const Processor& processor) {
  return processor.has_agprs() && processor.has_architected_scratch();
}

}  // namespace wavekiln::code
