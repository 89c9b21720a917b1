#include "emu/ops/ops.h"

#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Later processors spell many mnemonics anew. Replacing one of these parts gives the old spelling.
constexpr std::pair<std::string_view, std::string_view> respellings[] = {
    {"v_add_co_ci_u32", "v_addc_co_u32"},
    {"v_sub_co_ci_u32", "v_subb_co_u32"},
    {"v_subrev_co_ci_u32", "v_subbrev_co_u32"},
    {"s_add_co_ci_", "s_addc_"},
    {"s_sub_co_ci_", "s_subb_"},
    {"_co_", "_"},
    {"_nc_", "_"},
    {"_not0_", "n1_"},
    {"_not1_", "n2_"},
    {"s_ctz_", "s_ff1_"},
    {"s_clz_i32_u", "s_flbit_i32_b"},
    {"s_cls_", "s_flbit_"},
    {"v_ctz_i32_b32", "v_ffbl_b32"},
    {"v_clz_i32_u32", "v_ffbh_u32"},
    {"v_cls_i32", "v_ffbh_i32"},
    {"_t_f", "_tru_f"},
    {"_cvt_floor_", "_cvt_flr_"},
    {"_cvt_nearest_", "_cvt_rpi_"},
    {"_pk_norm_", "_pknorm_"},
    {"_pk_rtz_", "_pkrtz_"},
    {"_dx9_zero_", "_legacy_"},
    {"_dot2acc_", "_dot2c_"},

    {"ds_load_2addr_stride64_", "ds_read2st64_"},
    {"ds_load_2addr_", "ds_read2_"},
    {"ds_load_", "ds_read_"},
    {"ds_store_2addr_stride64_", "ds_write2st64_"},
    {"ds_store_2addr_", "ds_write2_"},
    {"ds_store_", "ds_write_"},
    {"ds_storexchg_2addr_stride64_", "ds_wrxchg2st64_"},
    {"ds_storexchg_2addr_", "ds_wrxchg2_"},
    {"ds_storexchg_", "ds_wrxchg_"},

    {"_load_lds_", "_load_"},
    {"_d16_format_", "_format_d16_"},
    {"_d16_hi_format_", "_format_d16_hi_"},
    {"_addtid_b32", "_dword_addtid"},
    {"load_d16_u8", "load_ubyte_d16"},
    {"load_d16_i8", "load_sbyte_d16"},
    {"load_d16_b16", "load_short_d16"},
    {"load_d16_hi_u8", "load_ubyte_d16_hi"},
    {"load_d16_hi_i8", "load_sbyte_d16_hi"},
    {"_d16_hi_b16", "_short_d16_hi"},
    {"store_d16_hi_b8", "store_byte_d16_hi"},
    {"load_u8", "load_ubyte"},
    {"load_i8", "load_sbyte"},
    {"load_u16", "load_ushort"},
    {"load_i16", "load_sshort"},
    {"store_b8", "store_byte"},
    {"store_b16", "store_short"},
    {"_b32", "_dword"},
    {"_b64", "_dwordx2"},
    {"_b96", "_dwordx3"},
    {"_b128", "_dwordx4"},
    {"_b256", "_dwordx8"},
    {"_b512", "_dwordx16"},

    {"atomic_min_i32", "atomic_smin"},
    {"atomic_min_i64", "atomic_smin_x2"},
    {"atomic_min_u32", "atomic_umin"},
    {"atomic_min_u64", "atomic_umin_x2"},
    {"atomic_min_f32", "atomic_fmin"},
    {"atomic_max_i32", "atomic_smax"},
    {"atomic_max_i64", "atomic_smax_x2"},
    {"atomic_max_u32", "atomic_umax"},
    {"atomic_max_u64", "atomic_umax_x2"},
    {"atomic_max_f32", "atomic_fmax"},
    {"atomic_cmpswap_f32", "atomic_fcmpswap"},
    {"atomic_sub_clamp_u32", "atomic_csub"},
};

// The types that atomics have gained in their names.
constexpr std::pair<std::string_view, std::string_view> atomic_types[] = {
    {"_u32", ""}, {"_b32", ""}, {"_u64", "_x2"}, {"_b64", "_x2"}};

const OpcodeTable& opcode_table() {
  // Never destroyed, since kernels may still be running while the process exits.
  static const OpcodeTable& table = *[] {
    auto* all = new OpcodeTable(4096);
    for (const auto add : {add_scalar_alu_ops,
                           add_scalar_float_ops,
                           add_control_ops,
                           add_divergence_ops,
                           add_barrier_ops,
                           add_signal_ops,
                           add_wave_state_ops,
                           add_indexing_ops,
                           add_scalar_memory_ops,
                           add_vector_integer_ops,
                           add_vector_bitwise_ops,
                           add_vector_float_ops,
                           add_vector_extreme_ops,
                           add_vector_dot_ops,
                           add_vector_conversion_ops,
                           add_narrow_conversion_ops,
                           add_vector_compare_ops,
                           add_dual_issue_ops,
                           add_matrix_ops,
                           add_cross_lane_ops,
                           add_vector_memory_ops,
                           add_formatted_memory_ops,
                           add_transposing_load_ops,
                           add_lds_ops}) {
      add(*all);
    }
    return all;
  }();
  return table;
}

const Lowering* find_exactly(const std::string& name) {
  const auto found = opcode_table().find(name);
  return found != opcode_table().end() ? &found->second : nullptr;
}

const Lowering* find_respelt(
    const std::string& name,
    std::span<const std::pair<std::string_view, std::string_view>> changes) {
  for (const auto& [new_part, old_part] : changes) {
    if (name.find(new_part) == std::string::npos) continue;
    if (const Lowering* lowering = find_exactly(replace_all(name, new_part, old_part)))
      return lowering;
  }
  return nullptr;
}

}  // namespace

const Lowering* find_lowering(std::string_view mnemonic) {
  const std::string name(mnemonic);
  const Lowering* lowering = find_exactly(name);
  if (lowering == nullptr) lowering = find_respelt(name, respellings);
  if (lowering == nullptr && name.find("_atomic_") != std::string::npos)
    lowering = find_respelt(name, atomic_types);
  if (lowering == nullptr) lowering = find_exactly(name.substr(0, name.find('_', 2)) + "_*");
  return lowering;
}

}  // namespace wavekiln::emu
