#include "edit/disasm/scalar_role.h"

#include <algorithm>

#include <llvm/Support/MathExtras.h>

#include "isa/effects.h"

namespace wavekiln::disasm {
namespace {

using isa::Field;
using isa::Flow;
using isa::Operand;

// Any distance within one code object is such a one, though its literal has 64 bits.
bool has_short_distance(const Operand& operand) {
  return operand.is_wide_literal && llvm::isInt<32>(static_cast<std::int64_t>(operand.value));
}

Role role_of(const isa::Instruction& instruction) {
  using enum isa::Opcode;
  const isa::OpcodeInfo& info = instruction.info();
  if (info.flow == Flow::branch || info.flow == Flow::conditional_branch || info.flow == Flow::call)
    return Role::branch;
  if (info.space == isa::Space::global && info.touch == isa::Touch::load) return Role::load;
  switch (instruction.opcode) {
    case s_setpc_b64:
    case s_swappc_b64: return Role::indirect;
    case s_getpc_b64: return Role::get_pc;
    case s_mov_b32:
    case s_mov_b64: return Role::move;
    case s_addc_u32:
    case s_subb_u32: return Role::carry;
    case s_add_u32:
    case s_add_i32: return Role::add;
    case s_sub_u32:
    case s_sub_i32: return Role::subtract;
    case s_abs_i32: return Role::absolute;
    case s_add_nc_u64:
      return has_short_distance(instruction[Field::src1]) ? Role::add : Role::arithmetic;
    case s_addk_i32:
    case s_sub_nc_u64:
    case s_add_pc_i64:
    case s_lshl1_add_u32:
    case s_lshl2_add_u32:
    case s_lshl3_add_u32:
    case s_lshl4_add_u32:
    case s_or_b32:
    case s_or_b64:
    case s_xor_b32:
    case s_xor_b64: return Role::arithmetic;
    case s_nop:
    case s_code_end: return Role::filling;
    case s_endpgm: return Role::end;
    default: return Role::other;
  }
}

ScalarSource source_of(const Operand& operand) {
  using enum ScalarSource::Kind;
  const auto value = static_cast<std::int32_t>(operand.value);
  if (operand.kind == Operand::Kind::scalar) return {value, sgpr};
  if (operand.kind != Operand::Kind::constant) return {};
  return {value, operand.is_literal ? literal : inline_constant};
}

bool falls_through(const isa::Instruction& instruction) {
  const Flow flow = instruction.info().flow;
  return flow != Flow::branch && flow != Flow::end &&
         instruction.opcode != isa::Opcode::s_setpc_b64;
}

}  // namespace

ScalarRole scalar_role_of(isa::Decoder& decoder, const isa::Instruction& instruction) {
  ScalarRole it;
  if (!instruction.info().is_per_lane()) {
    it.role = role_of(instruction);
    it.falls_through = falls_through(instruction);
    const bool is_load = it.role == Role::load;
    it.sources = {source_of(instruction[is_load ? Field::sbase : Field::src0]),
                  source_of(instruction[is_load ? Field::offset : Field::src1])};
  }
  const auto is_scalar = [&](Field field) {
    return instruction[field].kind == Operand::Kind::scalar;
  };
  if (!is_scalar(Field::sdst) && !is_scalar(Field::vdst) && !is_scalar(Field::sdata)) return it;
  for (const isa::Registers& written : isa::effects_of_last(decoder, instruction).writes) {
    if (written.first >= isa::reg::end_of_file) continue;
    it.destination = written.first;
    it.written = written.count;
    break;
  }
  return it;
}

}  // namespace wavekiln::disasm
