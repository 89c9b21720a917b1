// Vector floating-point arithmetic, whole, packed and mixed.
#include "emu/exec/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/division.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/media.h"
#include "emu/semantics/transcendental.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr std::array literal_addend{Field::src0, Field::src1, Field::imm};
constexpr std::array literal_factor{Field::src0, Field::imm, Field::src1};
constexpr Quirks picks{.picks_a_source = true};
// The manual is silent on these three, and the code that LLVM emits counts on a zero.
constexpr Quirks picks_and_zeroes{.high_half = HighHalf::zeroed, .picks_a_source = true};

constexpr VectorOp ops[] = {
    {"v_add_f16", simd<add<f16>>},
    {"v_add_f32", hot<add<f32>>},
    {"v_add_f64", simd<add<f64>>},
    {"v_sub_f16", simd<subtract<f16>>},
    {"v_sub_f32", hot<subtract<f32>>},
    {"v_subrev_f16", simd<subtract_reversed<f16>>},
    {"v_subrev_f32", simd<subtract_reversed<f32>>},
    {"v_mul_f16", simd<multiply<f16>>},
    {"v_mul_f32", hot<multiply<f32>>},
    {"v_mul_f64", simd<multiply<f64>>},
    {"v_fma_f16", simd<fused_multiply_add<f16>>},
    {"v_fma_f32", hot<fused_multiply_add<f32>>},
    {"v_fma_f64", simd<fused_multiply_add<f64>>},
    {"v_fmac_f32", hot<fused_multiply_add<f32>>},
    {"v_fmac_f64", simd<fused_multiply_add<f64>>, {.sources = accumulating}},
    {"v_fmaak_f32", hot<fused_multiply_add<f32>>, {.sources = literal_addend}},
    {"v_fmamk_f32", hot<fused_multiply_add<f32>>, {.sources = literal_factor}},
    {"v_fma_legacy_f16", simd<fused_multiply_add<f16>>},
    {"v_mad_f32", simd<unfused_multiply_add<f32>>},
    {"v_mac_f32", simd<unfused_multiply_add<f32>>},
    {"v_madak_f32", simd<unfused_multiply_add<f32>>, {.sources = literal_addend}},
    {"v_madmk_f32", simd<unfused_multiply_add<f32>>, {.sources = literal_factor}},
    {"v_mad_f16", simd<unfused_multiply_add<f16>>},
    {"v_mad_legacy_f16", simd<unfused_multiply_add<f16>>},
    {"v_mac_f16", simd<unfused_multiply_add<f16>>, {.high_half = HighHalf::kept}},
    {"v_madak_f16",
     simd<unfused_multiply_add<f16>>,
     {.sources = literal_addend, .high_half = HighHalf::kept}},
    {"v_madmk_f16",
     simd<unfused_multiply_add<f16>>,
     {.sources = literal_factor, .high_half = HighHalf::kept}},
    {"v_mul_legacy_f32", serial<legacy_multiply>},
    {"v_mad_legacy_f32", serial<legacy_multiply_add>},

    {"v_min_f16", simd<min<f16>>, picks},
    {"v_min_f32", simd<min<f32>>, picks},
    {"v_min_f64", simd<min<f64>>, picks},
    {"v_max_f16", simd<max<f16>>, picks},
    {"v_max_f32", simd<max<f32>>, picks},
    {"v_max_f64", simd<max<f64>>, picks},
    {"v_min3_f16", serial<min3<f16>>, picks_and_zeroes},
    {"v_min3_f32", simd<min3<f32>>, picks},
    {"v_max3_f16", serial<max3<f16>>, picks_and_zeroes},
    {"v_max3_f32", simd<max3<f32>>, picks},
    {"v_med3_f16", serial<median<f16>>, picks_and_zeroes},
    {"v_med3_f32", simd<median<f32>>, picks},

    {"v_floor_f16", serial<sem::floor<f16>>},
    {"v_floor_f32", simd<sem::floor<f32>>},
    {"v_floor_f64", simd<sem::floor<f64>>},
    {"v_ceil_f16", serial<sem::ceil<f16>>},
    {"v_ceil_f32", simd<sem::ceil<f32>>},
    {"v_ceil_f64", simd<sem::ceil<f64>>},
    {"v_trunc_f16", serial<sem::truncate<f16>>},
    {"v_trunc_f32", simd<sem::truncate<f32>>},
    {"v_trunc_f64", simd<sem::truncate<f64>>},
    {"v_rndne_f16", serial<round_to_even<f16>>},
    {"v_rndne_f32", simd<round_to_even<f32>>},
    {"v_rndne_f64", simd<round_to_even<f64>>},
    {"v_fract_f16", serial<fraction<f16>>},
    {"v_fract_f32", simd<fraction<f32>>},
    {"v_fract_f64", simd<fraction<f64>>},
    {"v_frexp_mant_f16", serial<mantissa<f16>>},
    {"v_frexp_mant_f32", simd<mantissa<f32>>},
    {"v_frexp_mant_f64", simd<mantissa<f64>>},
    {"v_frexp_exp_i16_f16", serial<exponent<i16, f16>>},
    {"v_frexp_exp_i32_f32", simd<exponent<i32, f32>>},
    {"v_frexp_exp_i32_f64", simd<exponent<i32, f64>>},
    {"v_ldexp_f16", serial<scale_by_power_of_two<f16, i16>>},
    {"v_ldexp_f32", simd<scale_by_power_of_two<f32, i32>>},
    {"v_ldexp_f64", serial<scale_by_power_of_two<f64, i32>>},

    {"v_rcp_f16", serial<reciprocal<f16>>},
    {"v_rcp_f32", simd<reciprocal<f32>>},
    {"v_rcp_f64", simd<reciprocal<f64>>},
    {"v_sqrt_f16", serial<square_root<f16>>},
    {"v_sqrt_f32", simd<square_root<f32>>},
    {"v_sqrt_f64", simd<square_root<f64>>},
    {"v_rsq_f16", serial<reciprocal_square_root<f16>>},
    {"v_rsq_f32", simd<reciprocal_square_root<f32>>},
    {"v_rsq_f64", simd<reciprocal_square_root<f64>>},
    {"v_rcp_iflag_f32", simd<reciprocal<f32>>},
    {"v_exp_f16", serial<sem::exp2<f16>>},
    {"v_exp_f32", serial<sem::exp2<f32>>},
    {"v_log_f16", serial<sem::log2<f16>>},
    {"v_log_f32", serial<sem::log2<f32>>},
    {"v_sin_f16", serial<sine<f16>>},
    {"v_sin_f32", serial<sine<f32>>},
    {"v_cos_f16", serial<cosine<f16>>},
    {"v_cos_f32", serial<cosine<f32>>},
    {"v_exp_legacy_f32", serial<sem::exp2<f32>>},
    {"v_log_legacy_f32", serial<sem::log2<f32>>},
    {"v_trig_preop_f64", serial<two_over_pi_segment>},

    {"v_div_scale_f32", simd<division_scale<f32>>},
    {"v_div_fmas_f32", simd<division_last_step<f32>>, {.sees_denormals = true}},
    {"v_div_fixup_f32", simd<division_fixup<f32>>},
    {"v_div_scale_f64", simd<division_scale<f64>>},
    {"v_div_fmas_f64", serial<division_last_step<f64>>, {.sees_denormals = true}},
    {"v_div_fixup_f64", simd<division_fixup<f64>>},
    {"v_div_fixup_f16", serial<division_fixup<f16>>},
    {"v_div_fixup_legacy_f16", serial<division_fixup<f16>>},

    {"v_pk_add_f16", simd<add<f16>>, {.form = Form::packed}},
    {"v_pk_mul_f16", simd<multiply<f16>>, {.form = Form::packed}},
    {"v_pk_fma_f16", simd<fused_multiply_add<f16>>, {.form = Form::packed}},
    {"v_pk_fmac_f16",
     simd<fused_multiply_add<f16>>,
     {.form = Form::packed, .sources = accumulating}},
    {"v_pk_add_f32", hot<add<f32>>, {.form = Form::packed}},
    {"v_pk_mul_f32", hot<multiply<f32>>, {.form = Form::packed}},
    {"v_pk_fma_f32", hot<fused_multiply_add<f32>>, {.form = Form::packed}},
    {"v_pk_min_f16", simd<min<f16>>, {.form = Form::packed, .picks_a_source = true}},
    {"v_pk_max_f16", simd<max<f16>>, {.form = Form::packed, .picks_a_source = true}},
    {"v_mad_mix_f32", simd<unfused_multiply_add<f32>>, {.form = Form::mixed}},
    {"v_mad_mixlo_f16", simd<unfused_multiply_add<f32>>, {.form = Form::mixed_low}},
    {"v_mad_mixhi_f16", simd<unfused_multiply_add<f32>>, {.form = Form::mixed_high}},
    {"v_fma_mix_f32", simd<fused_multiply_add<f32>>, {.form = Form::mixed}},
    {"v_fma_mixlo_f16", simd<fused_multiply_add<f32>>, {.form = Form::mixed_low}},
    {"v_fma_mixhi_f16", simd<fused_multiply_add<f32>>, {.form = Form::mixed_high}},
    {"v_dot2_f32_f16", simd<dot_halves>, {.form = Form::dot}},
    {"v_dot2c_f32_f16", simd<dot_halves>, {.sources = accumulating}},

    {"v_cubeid_f32", serial<cube<&CubeFace::id>>},
    {"v_cubesc_f32", serial<cube<&CubeFace::s>>},
    {"v_cubetc_f32", serial<cube<&CubeFace::t>>},
    {"v_cubema_f32", serial<cube<&CubeFace::major_axis>>},
};

}  // namespace

void add_vector_float_ops(OpcodeTable& table) { add_ops(table, ops); }

}  // namespace wavekiln::emu
