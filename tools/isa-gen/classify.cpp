// The only place where a mnemonic is read for its meaning. The patterns are a shell's, and are
// matched against the opcodes' own names, so one pattern serves every spelling. In each table but
// that of the flags, the first that matches counts.
#include "classify.h"

#include <llvm/ADT/STLExtras.h>
#include <llvm/Support/GlobPattern.h>
#include <llvm/Support/Regex.h>

#include <span>

namespace wavekiln::isa {
namespace {

using llvm::StringRef;

template <class T>
struct Rule {
  T value;
  const char* pattern;
};

// What has a scalar base address is scalar memory, whatever its name.
constexpr Rule<Category> categories[] = {
    {Category::matrix, "v_{mfma,smfmac,wmma,swmmac}_*"},
    {Category::vector, "v_*"},
    {Category::lds, "ds_*"},
    {Category::branch, "s_{branch,cbranch,setpc,swappc,call,add_pc}*"},
    {Category::other, "s_{wait,nop,delay,barrier,endpgm,clause,sleep,monitor,sendmsg,setprio}*"},
    {Category::scalar, "s_*"},
    {Category::memory, "*"},
};

constexpr Rule<Flow> flows[] = {
    {Flow::branch, "s_branch"},
    {Flow::indirect_branch, "s_{setpc_b64,add_pc_i64,rfe_b64,cbranch_g_fork,cbranch_join}"},
    {Flow::conditional_branch, "s_{cbranch,subvector_loop}_*"},
    {Flow::call, "s_call_b64"},
    {Flow::indirect_call, "s_swappc_b64"},
    {Flow::end, "s_endpgm*"},
    {Flow::padding, "s_code_end"},
    {Flow::illegal, "v_illegal"},
};

constexpr Rule<Space> spaces[] = {
    {Space::flat, "flat_*"},
    {Space::global, "{global,cluster,tensor_load,tensor_store,s_load,s_store,s_atomic}_*"},
    {Space::scratch, "{scratch,s_scratch}_*"},
    {Space::buffer, "{buffer,tbuffer,s_buffer}_*"},
    {Space::image, "image_*"},
    {Space::lds, "ds_*"},
};

// Only for what has a space.
constexpr Rule<Touch> touches[] = {
    {Touch::none, "ds_{swizzle,permute,bpermute,nop,gws}*"},
    {Touch::none, "*_{prefetch,wb,inv,gl0_inv,gl1_inv,nop}*"},
    {Touch::compare_and_swap, "*{cmpswap,cmpst}*"},
    {Touch::exchange, "*{xchg,_swap}*"},
    {Touch::load, "*_{load,read}*"},
    {Touch::load, "image_{sample,gather,get,bvh}*"},
    {Touch::store, "*_{store,write}*"},
    {Touch::update, "*"},
};

constexpr Rule<Unit> units[] = {
    {Unit::none, "{ds_param_load,ds_direct_load,buffer_gl0_inv,buffer_gl1_inv}"},
    {Unit::none, "{flat,global}_prefetch_*"},
    {Unit::copier, "*_async_*"},
    {Unit::tensor, "tensor_*"},
    {Unit::scalar, "s_{load,store,atomic,buffer_load,buffer_store,buffer_atomic,scratch,dcache}_*"},
    {Unit::scalar, "s_{memtime,memrealtime,sendmsg,get_waveid,get_barrier_state}*"},
    {Unit::lds, "ds_*"},
    {Unit::ray_tracer, "image_bvh*"},
    {Unit::sampler, "image_{sample,gather,get_lod,msaa}*"},
    {Unit::memory, "{flat,global,cluster,scratch,buffer,tbuffer,image}_*"},
};

constexpr Rule<Group> groups[] = {
    {Group::move, "{v_mov,s_mov,s_not,v_pk_mov,v_accvgpr_mov}_*"},
    {Group::conditional_move, "s_cmov*"},
    {Group::indexed_move, "{v_movrel,s_movrel,v_swaprel}*"},
    {Group::select, "{v_cndmask,s_cselect}_*"},
    {Group::swap, "v_swap_*"},
    {Group::pack, "{v_perm_,v_pack_,s_pack_,v_bfi_,v_alignb,v_cvt_pk,v_and_or_,v_lshl_or_}*"},
    {Group::read_agpr, "v_accvgpr_read*"},
    {Group::write_agpr, "v_accvgpr_write*"},
    {Group::none, "v_permlane_idx_gen_b32"},
    {Group::permute_lanes, "v_permlane*"},
    {Group::add_with_carry, "v_{addc,subb}*"},
    {Group::scalar_and, "s_{and,andn1,andn2,nand}_*"},
    {Group::scalar_or, "s_{or,orn1,orn2,nor}_*"},
    {Group::scalar_xor, "s_{xor,xnor}_*"},
    {Group::transcendental, "v_{exp,log,rcp,rsq,sqrt,sin,cos,tanh}_*"},
    {Group::dot, "v_dot*"},
    {Group::none, "v_*_ld_scale*"},
    {Group::mfma, "v_{mfma,smfmac}_*"},
    {Group::wmma, "v_{wmma,swmmac}_*"},
    {Group::interpolate, "v_interp*"},
    {Group::wait, "s_wait*"},
    {Group::signal_barrier, "s_barrier{,_signal*}"},
    {Group::lds_barrier, "ds_atomic_*barrier_arrive*"},
    {Group::set_hardware_register, "s_setreg*"},
    {Group::get_hardware_register, "s_getreg*"},
    {Group::message, "s_{sendmsg,ttracedata}*"},
    {Group::global_wave_sync, "ds_gws_*"},
    {Group::prefetch, "{s,s_buffer,flat,global}_prefetch_*"},
    {Group::write_back, "{buffer,global}_wb*"},
};

constexpr Rule<Flag> flags[] = {
    {Flag::accumulates, "{*mac*,v_dot?c_*,*_atomic_*,v_swap*,*_swap_b32}"},
    {Flag::adds_to_destination, "v_{fmac,pk_fmac,dot2c}_*"},
    {Flag::cancels_equal_sources, "[sv]_{xor_b,sub_u,sub_i,sub_co_u,sub_nc_}*"},
    {Flag::compares_floats_in_memory, "[bfgi]*_atomic_f*"},
    {Flag::ends_in_constant, "*[am]k_f{16,32}"},
    {Flag::has_64_bit_operand, "*64*"},
    {Flag::has_packed_modifiers, "v_{pk_,dot,mfma_,*_mix}*"},
    {Flag::hides_op_sel, "v_dot[48]_*"},
    {Flag::inverts_first, "s_{and,or}n1_*"},
    {Flag::inverts_second, "s_{and,or}n2_*"},
    {Flag::inverts_result, "s_{nand,nor,xnor}_*"},
    {Flag::is_addressed_by_lane, "*addtid*"},
    {Flag::is_compare, "[sv]_{cmp,bitcmp}*"},
    {Flag::is_double_precision, "v_*_f64*"},
    {Flag::is_prefix, "v_wmma_ld_scale*"},
    {Flag::is_wide_multiply, "v_{mul_lo_?32,mul_hi_?32,mad_?64_?32}"},
    {Flag::moves_block, "*_{load,store}_block"},
    {Flag::moves_high_half, "*{byte,short,8,6}_d16_hi"},
    {Flag::moves_low_half, "*{byte,short,8,6}_d16"},
    {Flag::multiplies_by_constant, "*mk_f*"},
    {Flag::needs_m0, "ds_*{addtid,gws,append,consume,ordered,param_,direct_}*"},
    {Flag::saves_exec, "s_*_saveexec_*"},
    {Flag::stores_low_half, "*_{store_byte,store_short,write_b8,write_b16}"},
    {Flag::transposes, "*_tr{_,[0-9]}*"},
    {Flag::works_on_pairs, "v_pk_*32*"},
};

Element element_named(StringRef name) {
  using enum Element;
  static const std::map<StringRef, Element> elements{
      {"f64", f64}, {"f32", f32}, {"xf32", xf32}, {"f16", f16},      {"bf16", bf16}, {"fp8", fp8},
      {"bf8", bf8}, {"fp6", fp6}, {"bf6", bf6},   {"fp4", fp4},      {"i32", i32},   {"i8", i8},
      {"iu8", iu8}, {"iu4", iu4}, {"f4", fp4},    {"f8f6f4", f8f6f4}};
  const auto found = elements.find(name);
  return found != elements.end() ? found->second : none;
}

// How many elements of A each lane holds at the least.
unsigned least_share(Element a, bool is_first_bf16) {
  if (a == Element::f64 || a == Element::f32) return 1;
  return a == Element::xf32 || is_first_bf16 ? 2 : 4;
}

// As in v_mfma_f32_32x32x8f16 and v_swmmac_f32_16x16x32_fp8_bf8.
MatrixShape shape_in(StringRef name, Group group) {
  static const llvm::Regex form(
      "^v_([a-z]+)_(scale[0-9]*_)?([a-z0-9]+)_([0-9]+)x[0-9]+x([0-9]+)_?([a-z0-9]+)(_([a-z0-9]+))?"
      "$");
  llvm::SmallVector<StringRef> parts;
  if (!form.match(name, &parts)) llvm::reportFatalUsageError("no matrix shape is in " + name);

  // "bf16f32" adds to f32s, and gives bf16s.
  const bool narrows = parts[3] == "bf16f32";
  MatrixShape shape{.is_sparse = parts[1].starts_with('s'),
                    .a = element_named(parts[6]),
                    .b = element_named(parts[8].ends_with('8') ? parts[8] : parts[6]),
                    .c = narrows ? Element::f32 : element_named(parts[3]),
                    .d = narrows ? Element::bf16 : element_named(parts[3])};
  if (!parts[2].empty()) shape.scale_block = parts[2] == "scale16_" ? 16 : 32;
  parts[4].getAsInteger(10, shape.size);
  parts[5].getAsInteger(10, shape.depth);
  if (group == Group::wmma) {
    // The blocks of one with 32 rows have the same B.
    shape.blocks = std::exchange(shape.size, 16) / 16;
    return shape;
  }

  // A small shape is repeated until each of the 64 lanes has its share of A.
  const bool is_first_bf16 = name.ends_with("bf16") && !name.ends_with("_bf16");
  const unsigned elements = shape.size * shape.depth / (shape.is_sparse ? 2 : 1);
  shape.blocks = std::max(64 * least_share(shape.a, is_first_bf16) / elements, 1U);
  return shape;
}

// v_cvt_[scale_|scalef32_][sr_][pk_|pk8_|pk16_|pk32_|2xpk16_]TO_FROM.
Conversion conversion_in(StringRef name) {
  if (!name.starts_with("v_cvt_")) return {};
  const auto [rest, last] = name.rsplit('_');
  Conversion conversion{.to = element_named(rest.rsplit('_').second),
                        .from = element_named(last),
                        .is_stochastic = name.contains("_sr_"),
                        .is_scaled = name.contains("_scale"),
                        .shares_scales = name.contains("_scale_")};
  if (name.contains("_pk_")) conversion.count = 2;
  if (name.contains("_pk8_")) conversion.count = 8;
  if (name.contains("_pk16_")) conversion.count = 16;
  if (name.contains("_pk32_") || name.contains("_2xpk16_")) conversion.count = 32;
  const auto is_float = [](Element type) { return type >= Element::f64 && type <= Element::fp4; };
  return is_float(conversion.to) && is_float(conversion.from) ? conversion : Conversion{};
}

using Infos = std::map<std::string, OpcodeInfo>;

// Later rules go first, so that earlier ones have the last word.
template <class T, std::size_t Count>
void apply(const Rule<T> (&rules)[Count], Infos& infos, auto set) {
  for (const auto& [value, text] : llvm::reverse(rules)) {
    const auto pattern = llvm::cantFail(llvm::GlobPattern::create(text, /*MaxSubPatterns=*/32));
    bool is_used = false;
    for (auto& [name, info] : infos) {
      if (!pattern.match(name)) continue;
      set(info, value);
      is_used = true;
    }
    if (!is_used) llvm::reportFatalUsageError(llvm::Twine("no opcode matches ") + text);
  }
}

}  // namespace

Infos classify(const std::map<std::string, const Encoding*>& opcodes) {
  Infos infos;
  for (const auto& [name, encoding] : opcodes) infos[name].conversion = conversion_in(name);

  apply(categories, infos, [](OpcodeInfo& info, Category it) { info.category = it; });
  apply(flows, infos, [](OpcodeInfo& info, Flow it) { info.flow = it; });
  apply(spaces, infos, [](OpcodeInfo& info, Space it) { info.space = it; });
  apply(touches, infos, [](OpcodeInfo& info, Touch it) { info.touch = it; });
  apply(units, infos, [](OpcodeInfo& info, Unit it) { info.unit = it; });
  apply(groups, infos, [](OpcodeInfo& info, Group it) { info.group = it; });
  apply(flags, infos,
        [](OpcodeInfo& info, Flag it) { info.flags |= 1U << static_cast<unsigned>(it); });

  for (auto& [name, info] : infos) {
    if (llvm::is_contained(opcodes.at(name)->layout, Field::sbase))
      info.category = Category::scalar_memory;
    if (info.space == Space::none) info.touch = Touch::none;
    if (info.group == Group::mfma || info.group == Group::wmma)
      info.matrix = shape_in(name, info.group);
  }
  return infos;
}

}  // namespace wavekiln::isa
