// Vector floating-point arithmetic, whole, packed and mixed.
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/division.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/media.h"
#include "emu/semantics/transcendental.h"
#include "emu/semantics/usual.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

template <Float F>
constexpr LaneFunction scaling = mostly<scale_by_power_of_two<F, i32>, usual::is_normal_power<F>,
                                        usual::scale_by_power_of_two<F>>;

template <Float F>
constexpr LaneFunction before_dividing =
    mostly<division_scale<F>, usual::divides_moderates<F>, usual::division_scale<F>>;
template <Float F>
constexpr LaneFunction last_in_dividing =
    mostly<division_last_step<F>, usual::was_not_scaled, fused_multiply_add<F>, sizeof(F) == 8>;
template <Float F>
constexpr LaneFunction after_dividing =
    mostly<division_fixup<F>, usual::has_divided_moderates<F>, usual::division_fixup<F>>;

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
    {"v_fmac_f16", simd<fused_multiply_add<f16>>, {.sources = accumulating}},
    {"v_fmaak_f16", simd<fused_multiply_add<f16>>, {.sources = literal_addend}},
    {"v_fmamk_f16", simd<fused_multiply_add<f16>>, {.sources = literal_factor}},
    {"v_fmac_f32", hot<fused_multiply_add<f32>>, {.sources = accumulating}},
    {"v_fmac_f64", simd<fused_multiply_add<f64>>, {.sources = accumulating}},
    {"v_fmaak_f32", hot<fused_multiply_add<f32>>, {.sources = literal_addend}},
    {"v_fmamk_f32", hot<fused_multiply_add<f32>>, {.sources = literal_factor}},
    {"v_fmaak_f64", simd<fused_multiply_add<f64>>, {.sources = literal_addend}},
    {"v_fmamk_f64", simd<fused_multiply_add<f64>>, {.sources = literal_factor}},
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
    {"v_mul_legacy_f32", simd<legacy_multiply>},
    {"v_fma_legacy_f32", simd<legacy_fused_multiply_add>},
    {"v_fmac_legacy_f32", simd<legacy_fused_multiply_add>, {.sources = accumulating}},
    {"v_mullit_f32", simd<multiply_if_lit>},
    {"v_mac_legacy_f32", simd<legacy_multiply_add>, {.sources = accumulating}},
    {"v_mad_legacy_f32", simd<legacy_multiply_add>},

    {"v_floor_f16", simd<sem::floor<f16>>},
    {"v_floor_f32", simd<sem::floor<f32>>},
    {"v_floor_f64", simd<sem::floor<f64>>},
    {"v_ceil_f16", simd<sem::ceil<f16>>},
    {"v_ceil_f32", simd<sem::ceil<f32>>},
    {"v_ceil_f64", simd<sem::ceil<f64>>},
    {"v_trunc_f16", simd<sem::truncate<f16>>},
    {"v_trunc_f32", simd<sem::truncate<f32>>},
    {"v_trunc_f64", simd<sem::truncate<f64>>},
    {"v_rndne_f16", simd<round_to_even<f16>>},
    {"v_rndne_f32", simd<round_to_even<f32>>},
    {"v_rndne_f64", simd<round_to_even<f64>>},
    {"v_fract_f16", simd<fraction<f16>>},
    {"v_fract_f32", simd<fraction<f32>>},
    {"v_fract_f64", simd<fraction<f64>>},
    {"v_frexp_mant_f16", simd<mantissa<f16>>},
    {"v_frexp_mant_f32", simd<mantissa<f32>>},
    {"v_frexp_mant_f64", simd<mantissa<f64>>},
    {"v_frexp_exp_i16_f16", simd<exponent<i16, f16>>},
    {"v_frexp_exp_i32_f32", simd<exponent<i32, f32>>},
    {"v_frexp_exp_i32_f64", simd<exponent<i32, f64>>},
    {"v_ldexp_f16", simd<scale_by_power_of_two<f16, i16>>},
    {"v_ldexp_f32", scaling<f32>},
    {"v_ldexp_f64", scaling<f64>},

    {"v_rcp_f16", simd<reciprocal<f16>>},
    {"v_rcp_f32", simd<reciprocal<f32>>},
    {"v_rcp_f64", simd<reciprocal<f64>>},
    {"v_sqrt_f16", simd<square_root<f16>>},
    {"v_sqrt_f32", simd<square_root<f32>>},
    {"v_sqrt_f64", simd<square_root<f64>>},
    {"v_rsq_f16", simd<reciprocal_square_root<f16>>},
    {"v_rsq_f32", simd<reciprocal_square_root<f32>>},
    {"v_rsq_f64", simd<reciprocal_square_root<f64>>},
    {"v_rcp_iflag_f32", simd<reciprocal<f32>>},
    {"v_exp_f16", simd<sem::exp2<f16>>},
    {"v_exp_f32", simd<sem::exp2<f32>>},
    {"v_log_f16", simd<sem::log2<f16>>},
    {"v_log_f32", simd<sem::log2<f32>>},
    {"v_sin_f16", simd<sine<f16>>},
    {"v_sin_f32", simd<sine<f32>>},
    {"v_cos_f16", simd<cosine<f16>>},
    {"v_cos_f32", simd<cosine<f32>>},
    {"v_tanh_f16", unfused<hyperbolic_tangent<f16>>},
    {"v_tanh_f32", unfused<hyperbolic_tangent<f32>>},
    {"v_exp_legacy_f32", simd<sem::exp2<f32>>},
    {"v_log_legacy_f32", simd<sem::log2<f32>>},
    {"v_trig_preop_f64",
     mostly<two_over_pi_segment, is_among_first_segments, first_segment_of_two_over_pi, true>},

    {"v_div_scale_f32", before_dividing<f32>},
    {"v_div_fmas_f32", last_in_dividing<f32>, {.sees_denormals = true}},
    {"v_div_fixup_f32", after_dividing<f32>},
    {"v_div_scale_f64", before_dividing<f64>},
    {"v_div_fmas_f64", last_in_dividing<f64>, {.sees_denormals = true}},
    {"v_div_fixup_f64", after_dividing<f64>},
    {"v_div_fixup_f16", simd<division_fixup<f16>>},
    {"v_div_fixup_legacy_f16", simd<division_fixup<f16>>},

    {"v_pk_add_f16", simd<add<f16>>, {.form = Form::packed}},
    {"v_pk_mul_f16", simd<multiply<f16>>, {.form = Form::packed}},
    {"v_pk_fma_f16", simd<fused_multiply_add<f16>>, {.form = Form::packed}},
    {"v_pk_fmac_f16",
     simd<fused_multiply_add<f16>>,
     {.form = Form::packed, .sources = accumulating}},
    {"v_pk_add_f32", hot<add<f32>>, {.form = Form::packed}},
    {"v_pk_mul_f32", hot<multiply<f32>>, {.form = Form::packed}},
    {"v_pk_fma_f32", hot<fused_multiply_add<f32>>, {.form = Form::packed}},
    {"v_mad_mix_f32", simd<unfused_multiply_add<f32>>, {.form = Form::mixed}},
    {"v_mad_mixlo_f16", simd<unfused_multiply_add<f32>>, {.form = Form::mixed_low}},
    {"v_mad_mixhi_f16", simd<unfused_multiply_add<f32>>, {.form = Form::mixed_high}},
    {"v_fma_mix_f32", simd<fused_multiply_add<f32>>, {.form = Form::mixed}},
    {"v_fma_mixlo_f16", simd<fused_multiply_add<f32>>, {.form = Form::mixed_low}},
    {"v_fma_mixhi_f16", simd<fused_multiply_add<f32>>, {.form = Form::mixed_high}},

    {"v_fma_mix_f32_bf16",
     simd<fused_multiply_add<f32>>,
     {.form = Form::mixed, .mixes_bf16 = true}},
    {"v_fma_mixlo_bf16",
     simd<fused_multiply_add<f32>>,
     {.form = Form::mixed_low, .mixes_bf16 = true}},
    {"v_fma_mixhi_bf16",
     simd<fused_multiply_add<f32>>,
     {.form = Form::mixed_high, .mixes_bf16 = true}},

    {"v_cubeid_f32", simd<cube<&CubeFace::id>>},
    {"v_cubesc_f32", simd<cube<&CubeFace::s>>},
    {"v_cubetc_f32", simd<cube<&CubeFace::t>>},
    {"v_cubema_f32", simd<cube<&CubeFace::major_axis>>},
};

}  // namespace

void add_vector_float_ops(Lowerings& table) { add_ops(table, ops); }

}  // namespace wavekiln::emu
