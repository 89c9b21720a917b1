#include "spellings.h"

#include <llvm/ADT/StringRef.h>
#include <llvm/Support/Regex.h>

#include <vector>

namespace wavekiln::isa {
namespace {

// A regular expression for a part of a later spelling, and what the older one has there. The first
// that gives a mnemonic counts.
constexpr std::pair<const char*, const char*> respellings[] = {
    // Arithmetic
    {"^v_add_co_ci_", "v_addc_co_"},
    {"^v_sub(rev)?_co_ci_", "v_subb\\1_co_"},
    {"^s_add_co_ci_", "s_addc_"},
    {"^s_sub_co_ci_", "s_subb_"},
    {"^(s_[a-z]+|v_mad)_co_", "\\1_"},
    {"(add|sub|subrev)_nc_", "\\1_"},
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
    {"_pk_(norm|rtz)_", "_pk\\1_"},
    {"_dx9_zero_", "_legacy_"},
    {"_dot2acc_", "_dot2c_"},
    {"^(v_mfma_.*[0-9]x[0-9]+)(_[0-9]+b)?_bf16$", "\\1bf16_1k"},
    {"^(v_mfma_.*[0-9]x[0-9]+)(_[0-9]+b)?_([fi][0-9]+)$", "\\1\\3"},

    // Control
    {"^s_(get|set|swap)_pc_i64", "s_\\1pc_b64"},
    {"^s_(call|rfe)_i64", "s_\\1_b64"},
    {"^s_wait_alu", "s_waitcnt_depctr"},
    {"^export$", "exp"},
    {"^s_set_inst_prefetch_distance", "s_inst_prefetch"},

    // LDS
    {"ds_load_2addr_stride64_", "ds_read2st64_"},
    {"ds_load_2addr_", "ds_read2_"},
    {"ds_load_", "ds_read_"},
    {"ds_store_2addr_stride64_", "ds_write2st64_"},
    {"ds_store_2addr_", "ds_write2_"},
    {"ds_store_", "ds_write_"},
    {"ds_storexchg_2addr_stride64_", "ds_wrxchg2st64_"},
    {"ds_storexchg_2addr_", "ds_wrxchg2_"},
    {"ds_storexchg_", "ds_wrxchg_"},

    // Loads and stores
    {"_load_lds_", "_load_"},
    {"_d16_format_", "_format_d16_"},
    {"_d16_hi_format_", "_format_d16_hi_"},
    {"_addtid_b32", "_dword_addtid"},
    {"load_(d16(_hi)?)_u8", "load_ubyte_\\1"},
    {"load_(d16(_hi)?)_i8", "load_sbyte_\\1"},
    {"_(d16(_hi)?)_b16", "_short_\\1"},
    {"store_d16_hi_b8", "store_byte_d16_hi"},
    {"load_u8", "load_ubyte"},
    {"load_i8", "load_sbyte"},
    {"load_u16", "load_ushort"},
    {"load_i16", "load_sshort"},
    {"store_b8", "store_byte"},
    {"store_b16", "store_short"},
    {"(load|store)_b32", "\\1_dword"},
    {"(load|store)_b64", "\\1_dwordx2"},
    {"(load|store)_b96", "\\1_dwordx3"},
    {"(load|store)_b128", "\\1_dwordx4"},
    {"load_b256", "load_dwordx8"},
    {"load_b512", "load_dwordx16"},

    // Atomics
    {"atomic_(min|max)_i32", "atomic_s\\1"},
    {"atomic_(min|max)_i64", "atomic_s\\1_x2"},
    {"atomic_(min|max)_u32", "atomic_u\\1"},
    {"atomic_(min|max)_u64", "atomic_u\\1_x2"},
    {"atomic_(min|max|cmpswap)_f32", "atomic_f\\1"},
    {"atomic_sub_clamp_u32", "atomic_csub"},
    {"atomic_(min|max)_int", "atomic_s\\1"},
    {"atomic_(min|max)_uint", "atomic_u\\1"},
    {"(atomic_.*)_uint$", "\\1"},
    {"(atomic_.*)_[bu]32$", "\\1"},
    {"(atomic_.*)_[bu]64$", "\\1_x2"},
};

const std::vector<llvm::Regex>& compiled_respellings() {
  static const auto all = [] {
    std::vector<llvm::Regex> patterns;
    for (const auto& [later, older] : respellings) patterns.emplace_back(later);
    return patterns;
  }();
  return all;
}

}  // namespace

std::string opcode_name(std::string mnemonic, bool writes_mask, const std::set<std::string>& all) {
  // Each half of a dual-issue instruction is an ordinary operation.
  if (mnemonic.starts_with("v_dual_")) mnemonic.replace(0, 7, "v_");
  // GFX8 has only the additions that write a carry, and so has no "co" in their names.
  static const llvm::Regex addition("^(v_(add|sub)[a-z]*)_u32$");
  if (writes_mask) mnemonic = addition.sub("\\1_co_u32", mnemonic);

  for (std::size_t index = 0; index < std::size(respellings); ++index) {
    std::string older = compiled_respellings()[index].sub(respellings[index].second, mnemonic);
    if (older != mnemonic && all.contains(older)) return older;
  }
  return mnemonic;
}

}  // namespace wavekiln::isa
