#pragma once

#include <cstdint>

namespace wavekiln::isa {

// The role of an operand, under LLVM's name for it.
enum class Field : std::uint8_t {
  none,
  // ALU
  vdst,
  sdst,
  src0,
  src1,
  src2,
  src0_modifiers,
  src1_modifiers,
  src2_modifiers,
  imm,
  simm16,
  clamp,
  omod,
  byte_sel,
  bitop3,
  scale_sel,
  // The second operation of a dual-issue instruction
  y_vdst,
  y_src0,
  y_src1,
  y_src2,
  y_src0_modifiers,
  y_src1_modifiers,
  y_src2_modifiers,
  // Matrices
  cbsz,
  abid,
  blgp,
  idx,
  index_key,
  scale_src0,
  scale_src1,
  matrix_a_fmt,
  matrix_b_fmt,
  matrix_a_scale,
  matrix_b_scale,
  matrix_a_scale_fmt,
  matrix_b_scale_fmt,
  // The groups of SGPRs that describe a tensor. LLVM calls them addresses.
  group0,
  group1,
  group2,
  group3,
  // SDWA
  dst_sel,
  dst_unused,
  src0_sel,
  src1_sel,
  // DPP
  dpp_ctrl,
  row_mask,
  bank_mask,
  bound_ctrl,
  dpp8,
  fi,
  // Vector and scalar memory
  vaddr,
  vdata,
  saddr,
  srsrc,
  sbase,
  sdata,
  soffset,
  offset,
  cpol,
  format,
  // Images. Their addresses are all `vaddr`.
  ssamp,
  dmask,
  dim,
  unorm,
  da,
  r128,  // On GFX9 it means a16.
  a16,
  d16,
  tfe,
  lwe,
  // LDS
  addr,
  data0,
  data1,
  offset0,
  offset1,
  gds,
  count,
};

// Encoding bits that LLVM turns into separate opcodes instead of operands.
enum Trait : std::uint8_t {
  has_op_sel = 1,
  has_vgpr_offset = 2,
  has_vgpr_index = 4,
  loads_to_lds = 8,  // Or stores from it, with no VGPR between.
  has_texture_fail = 16,
};

}  // namespace wavekiln::isa
