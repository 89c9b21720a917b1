// Scalar arithmetic, logic and comparisons.
#include "emu/lower/scalar_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/bitwise.h"
#include "emu/semantics/compare.h"
#include "emu/semantics/integer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr ScalarSources with_immediate{Field::sdst, Field::simm16};
constexpr ScalarSources in_place{Field::sdst, Field::src0};

constexpr ScalarOp ops[] = {
    {"s_mov_b32", scalar<move<u32>>},
    {"s_mov_b64", scalar<move<u64>>},
    {"s_movk_i32", scalar<move<i32>>, {Field::simm16}},
    {"s_cmov_b32", scalar<second_if<u32>>, in_place},
    {"s_cmov_b64", scalar<second_if<u64>>, in_place},
    {"s_cmovk_i32", scalar<second_if<i32>>, with_immediate},
    {"s_cselect_b32", scalar<first_if<u32>>},
    {"s_cselect_b64", scalar<first_if<u64>>},

    {"s_add_i32", scalar<add_flagged<i32>>},
    {"s_add_u32", scalar<add_flagged<u32>>},
    {"s_sub_i32", scalar<subtract_flagged<i32>>},
    {"s_sub_u32", scalar<subtract_flagged<u32>>},
    {"s_add_nc_u64", scalar<add<u64>>},
    {"s_sub_nc_u64", scalar<subtract<u64>>},
    {"s_addc_u32", scalar<add_with_carry>},
    {"s_subb_u32", scalar<subtract_with_borrow>},
    {"s_addk_i32", scalar<add_flagged<i32>>, with_immediate},
    {"s_lshl1_add_u32", scalar<shift_add_flagged<1>>},
    {"s_lshl2_add_u32", scalar<shift_add_flagged<2>>},
    {"s_lshl3_add_u32", scalar<shift_add_flagged<3>>},
    {"s_lshl4_add_u32", scalar<shift_add_flagged<4>>},
    {"s_mul_i32", scalar<multiply<i32>>},
    {"s_mul_u64", scalar<multiply_wide>},
    {"s_mulk_i32", scalar<multiply<i32>>, with_immediate},
    {"s_mul_hi_i32", scalar<multiply_high<i32>>},
    {"s_mul_hi_u32", scalar<multiply_high<u32>>},
    {"s_min_i32", scalar<min_flagged<i32>>},
    {"s_min_u32", scalar<min_flagged<u32>>},
    {"s_max_i32", scalar<max_flagged<i32>>},
    {"s_max_u32", scalar<max_flagged<u32>>},
    {"s_abs_i32", tested<absolute>},
    {"s_absdiff_i32", tested<absolute_difference>},
    {"s_sext_i32_i8", scalar<sign_extend<i8>>},
    {"s_sext_i32_i16", scalar<sign_extend<i16>>},

    {"s_not_b32", tested<bit_not<u32>>},
    {"s_not_b64", tested<bit_not<u64>>},
    {"s_and_b32", tested<bit_and<u32>>},
    {"s_and_b64", tested<bit_and<u64>>},
    {"s_or_b32", tested<bit_or<u32>>},
    {"s_or_b64", tested<bit_or<u64>>},
    {"s_xor_b32", tested<bit_xor<u32>>},
    {"s_xor_b64", tested<bit_xor<u64>>},
    {"s_nand_b32", tested<nand<u32>>},
    {"s_nand_b64", tested<nand<u64>>},
    {"s_nor_b32", tested<nor<u32>>},
    {"s_nor_b64", tested<nor<u64>>},
    {"s_xnor_b32", tested<xnor<u32>>},
    {"s_xnor_b64", tested<xnor<u64>>},
    {"s_andn2_b32", tested<and_not<u32>>},
    {"s_andn2_b64", tested<and_not<u64>>},
    {"s_orn2_b32", tested<or_not<u32>>},
    {"s_orn2_b64", tested<or_not<u64>>},
    {"s_lshl_b32", tested<shift_left<u32>>},
    {"s_lshl_b64", tested<shift_left<u64>>},
    {"s_lshr_b32", tested<shift_right<u32>>},
    {"s_lshr_b64", tested<shift_right<u64>>},
    {"s_ashr_i32", tested<shift_right<i32>>},
    {"s_ashr_i64", tested<shift_right<i64>>},

    {"s_bfm_b32", scalar<field_mask<u32>>},
    {"s_bfm_b64", scalar<field_mask<u64>>},
    {"s_bfe_u32", tested<extract_packed_field<u32>>},
    {"s_bfe_u64", tested<extract_packed_field<u64>>},
    {"s_bfe_i32", tested<extract_packed_field<i32>>},
    {"s_bfe_i64", tested<extract_packed_field<i64>>},
    {"s_bitset0_b32", scalar<clear_bit<u32>>, in_place},
    {"s_bitset0_b64", scalar<clear_bit<u64>>, in_place},
    {"s_bitset1_b32", scalar<set_bit<u32>>, in_place},
    {"s_bitset1_b64", scalar<set_bit<u64>>, in_place},
    {"s_bitcmp0_b32", scalar<is_bit_clear<u32>>},
    {"s_bitcmp0_b64", scalar<is_bit_clear<u64>>},
    {"s_bitcmp1_b32", scalar<is_bit_set<u32>>},
    {"s_bitcmp1_b64", scalar<is_bit_set<u64>>},
    {"s_brev_b32", scalar<reverse_bits<u32>>},
    {"s_brev_b64", scalar<reverse_bits<u64>>},
    {"s_bcnt0_i32_b32", tested<count_zeros<u32>>},
    {"s_bcnt0_i32_b64", tested<count_zeros<u64>>},
    {"s_bcnt1_i32_b32", tested<count_ones<u32>>},
    {"s_bcnt1_i32_b64", tested<count_ones<u64>>},
    {"s_ff0_i32_b32", scalar<first_zero<u32>>},
    {"s_ff0_i32_b64", scalar<first_zero<u64>>},
    {"s_ff1_i32_b32", scalar<first_one<u32>>},
    {"s_ff1_i32_b64", scalar<first_one<u64>>},
    {"s_flbit_i32_b32", scalar<leading_zeros<u32>>},
    {"s_flbit_i32_b64", scalar<leading_zeros<u64>>},
    {"s_flbit_i32", scalar<leading_signs<i32>>},
    {"s_flbit_i32_i64", scalar<leading_signs<i64>>},
    {"s_quadmask_b32", tested<quad_mask<u32>>},
    {"s_quadmask_b64", tested<quad_mask<u64>>},
    {"s_wqm_b32", tested<whole_quads<u32>>},
    {"s_wqm_b64", tested<whole_quads<u64>>},
    {"s_bitreplicate_b64_b32", scalar<double_bits>},
    {"s_pack_ll_b32_b16", scalar<pack_halves<0, 0>>},
    {"s_pack_lh_b32_b16", scalar<pack_halves<0, 16>>},
    {"s_pack_hl_b32_b16", scalar<pack_halves<16, 0>>},
    {"s_pack_hh_b32_b16", scalar<pack_halves<16, 16>>},

    {"s_cmp_eq_u64", scalar<compare<u64, equal>>},
    {"s_cmp_lg_u64", scalar<compare<u64, less | greater>>},
};

template <class T>
void add_comparisons(Lowerings& table, std::string_view type) {
  constexpr ScalarOp comparisons[] = {
      {"lt", scalar<compare<T, less>>},    {"le", scalar<compare<T, less | equal>>},
      {"gt", scalar<compare<T, greater>>}, {"ge", scalar<compare<T, greater | equal>>},
      {"eq", scalar<compare<T, equal>>},   {"lg", scalar<compare<T, less | greater>>},
  };
  for (const auto& [name, function, sources] : comparisons) {
    table.add(cat("s_cmp_", name, type), scalar_lowering(function, sources));
    table.add(cat("s_cmpk_", name, type), scalar_lowering(function, with_immediate));
  }
}

// Combines the source with EXEC. The destination gets the old EXEC, or with `KeepsOld` unset the
// new.
template <class Mask, auto Combine, bool KeepsOld>
void update_exec(Wave& wave, const Step& step) {
  const auto old = wave.get<Mask>(slot::exec);
  const Mask exec = Combine(wave.read<Mask>(step.scalar[0]), old);
  wave.set(step.dst, KeepsOld ? old : exec);
  wave.set(slot::exec, exec);
  wave.set<u32>(slot::scc, exec != 0);
}

template <class Mask, auto Combine, bool KeepsOld>
constexpr Primitive with_exec{name_in_source<Combine>(),
                              {.reads = state::exec, .writes = state::exec | state::scc},
                              on_any_host<update_exec<Mask, Combine, KeepsOld>>,
                              fusing<Combine>(Fusion::Form::on_exec, KeepsOld)};

template <class Mask, auto Combine, bool KeepsOld = true>
constexpr ScalarFunction on_exec{signature_of(move<Mask>), &with_exec<Mask, Combine, KeepsOld>};

template <class M>
void add_exec_ops(Lowerings& table) {
  constexpr ScalarOp exec_ops[] = {
      {"and_saveexec", on_exec<M, bit_and<M>>},
      {"or_saveexec", on_exec<M, bit_or<M>>},
      {"xor_saveexec", on_exec<M, bit_xor<M>>},
      {"nand_saveexec", on_exec<M, nand<M>>},
      {"nor_saveexec", on_exec<M, nor<M>>},
      {"xnor_saveexec", on_exec<M, xnor<M>>},
      {"andn1_saveexec", on_exec<M, not_and<M>>},
      {"andn2_saveexec", on_exec<M, and_not<M>>},
      {"orn1_saveexec", on_exec<M, not_or<M>>},
      {"orn2_saveexec", on_exec<M, or_not<M>>},
      {"andn1_wrexec", on_exec<M, not_and<M>, false>},
      {"andn2_wrexec", on_exec<M, and_not<M>, false>},
  };
  for (const ScalarOp& op : exec_ops)
    table.add(cat("s_", op.name, "_b", width<M>), scalar_lowering(op.function));
}

}  // namespace

void add_scalar_alu_ops(Lowerings& table) {
  add_ops(table, ops);
  add_exec_ops<u32>(table);
  add_exec_ops<u64>(table);
  add_comparisons<i32>(table, "_i32");
  add_comparisons<u32>(table, "_u32");
}

}  // namespace wavekiln::emu
