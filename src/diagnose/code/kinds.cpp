#include "diagnose/code/kinds.h"

#include <llvm/ADT/StringRef.h>

#include <algorithm>

#include "isa/alu_wait.h"

namespace wavekiln::code {
namespace {

using namespace isa;

constexpr Kinds when(bool condition, Kinds kinds) { return condition ? kinds : 0; }

Kinds mfma_kind(const MatrixShape& shape, const Processor& processor) {
  const bool is_small = shape.size == 4;
  if (shape.a == Element::f64) return is_small ? kind::small_dgemm : kind::large_dgemm;
  if (is_cdna3_or_later(processor) && shape.a == Element::f32)
    return is_small ? kind::short_sgemm : kind::long_sgemm;
  return is_small ? kind::short_xdl : kind::long_xdl;
}

Kinds pipeline_of(const Instruction& instruction, const Processor& processor) {
  switch (instruction.info().group) {
    case Group::mfma: return mfma_kind(instruction.info().matrix, processor);
    case Group::wmma: return kind::wmma;
    case Group::transcendental: return kind::transcendental;
    case Group::dot: return kind::dot;
    case Group::read_agpr: return kind::agpr_read;
    case Group::write_agpr: return kind::agpr_write;
    default: return instruction.opcode == Opcode::v_nop ? kind::vector_nop : kind::plain_valu;
  }
}

bool writes_part(const Instruction& instruction) {
  constexpr unsigned whole_dword = 6;
  if (instruction.has(Field::dst_sel)) return instruction.bits(Field::dst_sel) != whole_dword;
  const Conversion& conversion = instruction.info().conversion;
  if (conversion.to == Element::fp4) return true;
  // In a packed instruction, the same bit picks a half of the first source.
  if (!instruction.has(has_op_sel) || instruction.has(Flag::has_packed_modifiers)) return false;
  return (instruction.bits(Field::src0_modifiers) & modifier::dst_op_sel) != 0 ||
         (conversion.is_stochastic && !conversion.is_scaled &&
          (instruction.bits(Field::src2_modifiers) & modifier::op_sel) != 0);
}

bool seems_to_write_part(const Instruction& instruction) {
  return instruction.has(has_op_sel) && instruction.has(Flag::has_packed_modifiers) &&
         instruction.info().category != Category::matrix &&
         (instruction.bits(Field::src0_modifiers) & modifier::op_sel_high) != 0;
}

bool has_source(const Instruction& instruction, unsigned number) {
  return std::ranges::any_of(source_fields, [&](Field field) {
    return instruction[field].kind == Operand::Kind::scalar && instruction[field].value == number;
  });
}

bool has(const RegisterList& list, unsigned number) {
  const Registers one{static_cast<std::uint16_t>(number), 1};
  return std::ranges::any_of(list, [&](const Registers& named) { return named.overlaps(one); });
}

Kinds kinds_of_opcode(Opcode opcode) {
  switch (opcode) {
    case Opcode::v_readlane_b32:
    case Opcode::v_readfirstlane_b32: return kind::lane_read;
    case Opcode::v_writelane_b32: return kind::lane_write;
    case Opcode::v_div_fmas_f32:
    case Opcode::v_div_fmas_f64: return kind::div_fmas;
    case Opcode::v_fma_f64:
    case Opcode::v_fmac_f64: return kind::fma_f64;
    case Opcode::s_nop: return kind::nop;
    case Opcode::s_denorm_mode: return kind::denorm_mode;
    case Opcode::s_getpc_b64: return kind::get_pc;
    case Opcode::s_setvskip: return kind::set_vskip;
    case Opcode::s_rfe_b64:
    case Opcode::s_rfe_restore_b64: return kind::trap_return;
    default: return 0;
  }
}

Kinds kinds_of_group(const OpcodeInfo& info) {
  switch (info.group) {
    case Group::permute_lanes: return kind::permlane;
    case Group::add_with_carry: return kind::carry_in;
    case Group::select: return when(info.is_per_lane(), kind::cndmask);
    case Group::interpolate: return kind::m0_address;
    case Group::indexed_move: return when(!info.is_per_lane(), kind::m0_address);
    case Group::signal_barrier: return kind::barrier;
    case Group::lds_barrier: return kind::lds_barrier;
    case Group::set_hardware_register: return kind::setreg;
    case Group::get_hardware_register: return kind::getreg;
    case Group::message:
    case Group::global_wave_sync: return kind::m0_message;
    default: return 0;
  }
}

Kinds valu_kinds(const Instruction& instruction, const Effects& effects,
                 const Processor& processor) {
  const bool writes_sgpr = !std::ranges::all_of(effects.writes, &Registers::is_vector);
  return pipeline_of(instruction, processor) | when(writes_sgpr, kind::valu_sgpr_write) |
         when(writes_sgpr && kinds_of_opcode(instruction.opcode) != kind::lane_read,
              kind::valu_mask_write) |
         when(has(effects.writes, reg::exec), kind::valu_exec_write | kind::exec_write) |
         when(writes_part(instruction), kind::partial_write) |
         when(instruction.has(Field::dpp_ctrl), kind::dpp) |
         when(seems_to_write_part(instruction), kind::seeming_partial_write) |
         when(instruction.has(Flag::has_packed_modifiers) &&
                  instruction.info().category == Category::vector,
              kind::packed) |
         when(instruction.is_dual(), kind::dual_issue) |
         when(has_source(instruction, reg::lds_direct), kind::m0_address) |
         when(has_source(instruction, reg::vccz) || has_source(instruction, reg::execz),
              kind::zero_flag_read);
}

Kinds drains_of(const Instruction& instruction, const Processor& processor) {
  const std::uint32_t immediate = instruction.bits(Field::simm16) & 0xffff;
  if (instruction.opcode == Opcode::s_waitcnt_depctr) {
    const AluWait wait = AluWait::from(immediate);
    return when(wait.vector_results == 0, kind::valu_drain) |
           when(wait.memory_sources == 0, kind::source_drain) |
           when(wait.scalar_sgprs == 0, kind::scalar_drain);
  }
  const Wait wait = wait_of(instruction, processor).value_or(Wait());
  return when(instruction.opcode == Opcode::s_waitcnt && immediate == 0, kind::source_drain) |
         when(wait[Counter::lds] == 0, kind::scalar_load_drain) |
         when(wait[Counter::store] == 0, kind::store_drain);
}

Kinds scalar_unit_of(const Instruction& instruction) {
  if (instruction.opcode == Opcode::s_nop) return 0;
  switch (instruction.info().category) {
    case Category::scalar: return kind::salu;
    case Category::scalar_memory: return kind::smem;
    case Category::branch: return kind::control | kind::branch;
    default: return kind::control;
  }
}

Kinds scalar_kinds(const Instruction& instruction, const Effects& effects,
                   const Processor& processor) {
  constexpr unsigned deallocation_message = 3;
  const bool frees_vgprs = instruction.opcode == Opcode::s_sendmsg && processor.major >= 11 &&
                           instruction.bits(Field::simm16) == deallocation_message;
  const bool is_memory = instruction.info().category == Category::scalar_memory;
  return scalar_unit_of(instruction) | drains_of(instruction, processor) |
         when(frees_vgprs, kind::free_vgprs) |
         when(has(effects.writes, reg::exec) || has(effects.writes, reg::exec + 1),
              kind::exec_write) |
         when(has(effects.writes, reg::m0) && !is_memory, kind::salu_m0_write);
}

Kinds lds_kinds(const Instruction& instruction) {
  const OpcodeInfo& info = instruction.info();
  return kind::lds | when(info.touch == Touch::load && info.unit == Unit::lds, kind::lds_read) |
         when(instruction.bits(Field::gds) != 0, kind::m0_message) |
         when(info.has(Flag::is_addressed_by_lane), kind::m0_address);
}

Kinds vmem_kinds(const Instruction& instruction, const Effects& effects) {
  const OpcodeInfo& info = instruction.info();
  const bool has_wide_data = std::ranges::any_of(effects.reads, [](const Registers& read) {
    return read.field == Field::vdata && read.count > 2;
  });
  // An offset in an SGPR takes one of the cycles by which the data is late.
  const bool has_sgpr_offset = instruction[Field::soffset].kind == Operand::Kind::scalar;
  return kind::vmem | when(info.space == Space::flat, kind::flat) |
         when(has_wide_data && info.space != Space::image,
              has_sgpr_offset ? kind::wide_offset_store : kind::wide_store) |
         when(info.has(Flag::compares_floats_in_memory), kind::float_atomic) |
         when(info.space == Space::image && instruction.size >= 16, kind::long_image) |
         when(info.space == Space::buffer && (instruction.bits(Field::offset) & 6) != 0,
              kind::odd_buffer) |
         when(instruction.has(loads_to_lds),
              info.touch == Touch::load ? kind::load_to_lds : kind::m0_address);
}

}  // namespace

Kinds kinds_of(const Instruction& instruction, const Effects& effects, const Processor& processor) {
  const OpcodeInfo& info = instruction.info();
  const Kinds by_name = kinds_of_opcode(instruction.opcode) | kinds_of_group(info);
  if (info.is_vector_alu()) return by_name | valu_kinds(instruction, effects, processor);
  if (!info.is_per_lane()) return by_name | scalar_kinds(instruction, effects, processor);
  if (info.category == Category::lds) return by_name | lds_kinds(instruction);
  return info.unit != Unit::none ? vmem_kinds(instruction, effects) : 0;
}

unsigned passes_of(const Instruction& instruction, const Processor& processor) {
  const MatrixShape& shape = instruction.info().matrix;
  if (instruction.info().group == Group::wmma) {
    if (processor.family != Family::cdna5 || shape.a == Element::f32) return 0;
    const bool has_bytes =
        shape.a == Element::iu8 ||
        (shape.a == Element::f8f6f4 && std::min(instruction.bits(Field::matrix_a_fmt),
                                                instruction.bits(Field::matrix_b_fmt)) < 2);
    return (shape.is_sparse ? 2 : 4) * (has_bytes ? 2 : 1);
  }
  if (shape.a == Element::f64 && shape.size == 4) return 4;
  // cbsz and blgp give the two inputs' formats, of which the first two have eight bits.
  const bool has_wide_input =
      shape.a == Element::f8f6f4 &&
      std::min(instruction.bits(Field::cbsz), instruction.bits(Field::blgp)) < 2;
  const bool has_old_rate =
      !is_cdna3_or_later(processor) || (shape.depth <= 4 && shape.a != Element::xf32);
  return has_old_rate || has_wide_input ? shape.size / 2 : shape.size / 4;
}

}  // namespace wavekiln::code
