#include "disasm/scalar_role.h"

#include <algorithm>

#include "isa/effects.h"

namespace wavekiln::disasm {
namespace {

using isa::Field;
using isa::Operand;

// By the start of the mnemonic. The first that matches counts.
constexpr std::pair<std::string_view, Role> roles[] = {
    {"s_branch", Role::branch},
    {"s_cbranch_", Role::branch},
    {"s_call_", Role::branch},
    {"s_subvector_loop_", Role::branch},
    {"s_setpc_", Role::indirect},
    {"s_set_pc_", Role::indirect},
    {"s_swappc_", Role::indirect},
    {"s_swap_pc_", Role::indirect},
    {"s_getpc_", Role::get_pc},
    {"s_get_pc_", Role::get_pc},
    {"s_mov_", Role::move},
    {"s_addc_", Role::carry},
    {"s_add_co_ci_", Role::carry},
    {"s_subb_", Role::carry},
    {"s_sub_co_ci_", Role::carry},
    {"s_add_u32", Role::add},
    {"s_add_i32", Role::add},
    {"s_add_co_", Role::add},
    {"s_sub_u32", Role::subtract},
    {"s_sub_i32", Role::subtract},
    {"s_sub_co_", Role::subtract},
    {"s_abs_i32", Role::absolute},
    {"s_add", Role::arithmetic},
    {"s_sub", Role::arithmetic},
    {"s_lshl1_add", Role::arithmetic},
    {"s_lshl2_add", Role::arithmetic},
    {"s_lshl3_add", Role::arithmetic},
    {"s_lshl4_add", Role::arithmetic},
    {"s_or_b", Role::arithmetic},
    {"s_xor_b", Role::arithmetic},
    {"s_load_", Role::load},
};

Role role_of(const isa::Instruction& instruction) {
  const auto* found = std::ranges::find_if(
      roles, [&](const auto& row) { return instruction.mnemonic.starts_with(row.first); });
  if (found == std::end(roles)) return Role::other;
  return found->second != Role::branch || instruction.has(Field::simm16) ? found->second
                                                                         : Role::other;
}

ScalarSource source_of(const Operand& operand) {
  using enum ScalarSource::Kind;
  const auto value = static_cast<std::int32_t>(operand.value);
  if (operand.kind == Operand::Kind::scalar) return {value, sgpr};
  if (operand.kind != Operand::Kind::constant) return {};
  return {value, operand.is_literal ? literal : inline_constant};
}

bool falls_through(std::string_view name) {
  return name != "s_branch" && name != "s_setpc_b64" && name != "s_set_pc_i64" &&
         !name.starts_with("s_endpgm");
}

}  // namespace

ScalarRole scalar_role_of(isa::Decoder& decoder, const isa::Instruction& instruction) {
  ScalarRole it;
  if (instruction.mnemonic.starts_with("s_")) {
    it.role = role_of(instruction);
    it.falls_through = falls_through(instruction.mnemonic);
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
