// Floating-point arithmetic on SGPRs.
#include <utility>

#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/compare.h"
#include "emu/semantics/conversion.h"
#include "emu/semantics/transcendental.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr Quirks once{.form = Form::scalar};
constexpr Quirks picks{.form = Form::scalar, .picks_a_source = true};

constexpr VectorOp ops[] = {
    {"s_fmaak_f32",
     serial<fused_multiply_add<f32>>,
     {.form = Form::scalar, .sources = literal_addend}},
    {"s_fmamk_f32",
     serial<fused_multiply_add<f32>>,
     {.form = Form::scalar, .sources = literal_factor}},
    {"s_cvt_f32_i32", serial<to_float<f32, i32>>, once},
    {"s_cvt_f32_u32", serial<to_float<f32, u32>>, once},
    {"s_cvt_i32_f32", serial<to_integer<i32, f32>>, once},
    {"s_cvt_u32_f32", serial<to_integer<u32, f32>>, once},
    {"s_cvt_f16_f32", serial<to_float<f16, f32>>, once},
    {"s_cvt_f32_f16", serial<to_float<f32, f16>>, once},
    {"s_cvt_hi_f32_f16",
     serial<to_float<f32, f16>>,
     {.form = Form::scalar, .reads_high_half = true}},
    {"s_cvt_pk_rtz_f16_f32", serial<convert_and_pack<f32, to_half_toward_zero>>, once},
};

template <Float F>
void add_format(Lowerings& table, std::string_view type) {
  static constexpr VectorOp typed_ops[] = {
      {"s_add_", serial<add<F>>, once},
      {"s_sub_", serial<subtract<F>>, once},
      {"s_mul_", serial<multiply<F>>, once},
      {"s_fmac_", serial<fused_multiply_add<F>>, once},
      {"s_floor_", serial<sem::floor<F>>, once},
      {"s_ceil_", serial<sem::ceil<F>>, once},
      {"s_trunc_", serial<sem::truncate<F>>, once},
      {"s_rndne_", serial<round_to_even<F>>, once},
      {"s_min_num_", serial<min_number<F>>, once},
      {"s_max_num_", serial<max_number<F>>, once},
      {"s_minimum_", serial<minimum<F>>, once},
      {"s_maximum_", serial<maximum<F>>, once},
      {"s_min_", serial<min<F>>, picks},
      {"s_max_", serial<max<F>>, picks},
      {"v_s_exp_", simd<sem::exp2<F>>, once},
      {"v_s_log_", serial<sem::log2<F>>, once},
      {"v_s_rcp_", serial<reciprocal<F>>, once},
      {"v_s_rsq_", serial<reciprocal_square_root<F>>, once},
      {"v_s_sqrt_", serial<square_root<F>>, once},
  };
  for (const VectorOp& op : typed_ops)
    table.add(cat(op.name, type), vector_lowering(op.function, op.quirks));
  [&]<unsigned... Relations>(std::integer_sequence<unsigned, Relations...>) {
    (table.add(cat("s_cmp_", float_relation_names[Relations], '_', type),
               vector_lowering(serial<compare<F, Relations>>, once)),
     ...);
  }(std::make_integer_sequence<unsigned, 16>());
}

}  // namespace

void add_scalar_float_ops(Lowerings& table) {
  add_ops(table, ops);
  add_format<f16>(table, "f16");
  add_format<f32>(table, "f32");
}

}  // namespace wavekiln::emu
