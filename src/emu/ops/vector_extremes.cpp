// Floating-point minima, maxima and medians, with their three ways of treating a NaN.
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/floating.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/usual.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr Quirks packed{.form = Form::packed};
constexpr Quirks picks{.picks_a_source = true};
// The manual is silent on these three, and the code that LLVM emits counts on a zero.
constexpr Quirks picks_and_zeroes{.high_half = HighHalf::zeroed, .picks_a_source = true};

template <Float F, F (*Function)(F, F)>
constexpr LaneFunction smaller = mostly<Function, usual::are_numbers<F>, usual::min<F>>;
template <Float F, F (*Function)(F, F)>
constexpr LaneFunction larger = mostly<Function, usual::are_numbers<F>, usual::max<F>>;
template <auto Function, auto Usual>
constexpr LaneFunction of_three = mostly<Function, usual::are_three_numbers, Usual>;

template <f16 (*Function)(f16, f16)>
constexpr LaneFunction smaller_half =
    mostly<Function, usual::are_half_numbers, usual::min_of_halves>;
template <f16 (*Function)(f16, f16)>
constexpr LaneFunction larger_half =
    mostly<Function, usual::are_half_numbers, usual::max_of_halves>;
template <auto Function, auto Usual>
constexpr LaneFunction of_three_halves = mostly<Function, usual::are_three_half_numbers, Usual>;

constexpr VectorOp ops[] = {
    {"v_min_f16", smaller_half<min>, picks},
    {"v_min_f32", smaller<f32, min>, picks},
    {"v_min_f64", smaller<f64, min>, picks},
    {"v_max_f16", larger_half<max>, picks},
    {"v_max_f32", larger<f32, max>, picks},
    {"v_max_f64", larger<f64, max>, picks},
    {"v_min3_f16", of_three_halves<min3<f16>, usual::min3_of_halves>, picks_and_zeroes},
    {"v_min3_f32", of_three<min3<f32>, usual::min3>, picks},
    {"v_max3_f16", of_three_halves<max3<f16>, usual::max3_of_halves>, picks_and_zeroes},
    {"v_max3_f32", of_three<max3<f32>, usual::max3>, picks},
    {"v_med3_f16", of_three_halves<median<f16>, usual::median_of_halves>, picks_and_zeroes},
    {"v_med3_f32", of_three<median<f32>, usual::median>, picks},
    {"v_pk_min_f16", smaller_half<min>, {.form = Form::packed, .picks_a_source = true}},
    {"v_pk_max_f16", larger_half<max>, {.form = Form::packed, .picks_a_source = true}},
    {"v_minmax_f16", simd<one_then_other<f16, min, max>>, picks},
    {"v_maxmin_f16", simd<one_then_other<f16, max, min>>, picks},
    {"v_minmax_f32", simd<one_then_other<f32, min, max>>, picks},
    {"v_maxmin_f32", simd<one_then_other<f32, max, min>>, picks},

    {"v_min_num_f16", smaller_half<min_number>},
    {"v_min_num_f32", smaller<f32, min_number>},
    {"v_min_num_f64", smaller<f64, min_number>},
    {"v_pk_min_num_f16", smaller_half<min_number>, packed},
    {"v_min3_num_f16",
     of_three_halves<one_then_other<f16, min_number, min_number>, usual::min3_of_halves>},
    {"v_min3_num_f32", of_three<one_then_other<f32, min_number, min_number>, usual::min3>},
    {"v_pk_min3_num_f16",
     of_three_halves<one_then_other<f16, min_number, min_number>, usual::min3_of_halves>, packed},
    {"v_pk_max3_num_f16",
     of_three_halves<one_then_other<f16, max_number, max_number>, usual::max3_of_halves>, packed},
    {"v_max_num_f16", larger_half<max_number>},
    {"v_max_num_f32", larger<f32, max_number>},
    {"v_max_num_f64", larger<f64, max_number>},
    {"v_pk_max_num_f16", larger_half<max_number>, packed},
    {"v_max3_num_f16",
     of_three_halves<one_then_other<f16, max_number, max_number>, usual::max3_of_halves>},
    {"v_max3_num_f32", of_three<one_then_other<f32, max_number, max_number>, usual::max3>},
    {"v_minmax_num_f16", simd<one_then_other<f16, min_number, max_number>>},
    {"v_maxmin_num_f16", simd<one_then_other<f16, max_number, min_number>>},
    {"v_med3_num_f16", of_three_halves<median<f16, min_number>, usual::median_of_halves>},
    {"v_minmax_num_f32", simd<one_then_other<f32, min_number, max_number>>},
    {"v_maxmin_num_f32", simd<one_then_other<f32, max_number, min_number>>},
    {"v_med3_num_f32", of_three<median<f32, min_number>, usual::median>},

    {"v_minimum_f16", smaller_half<minimum>},
    {"v_minimum_f32", smaller<f32, minimum>},
    {"v_minimum_f64", smaller<f64, minimum>},
    {"v_pk_minimum_f16", smaller_half<minimum>, packed},
    {"v_minimum3_f16",
     of_three_halves<one_then_other<f16, minimum, minimum>, usual::min3_of_halves>},
    {"v_minimum3_f32", of_three<one_then_other<f32, minimum, minimum>, usual::min3>},
    {"v_pk_minimum3_f16",
     of_three_halves<one_then_other<f16, minimum, minimum>, usual::min3_of_halves>, packed},
    {"v_maximum_f16", larger_half<maximum>},
    {"v_maximum_f32", larger<f32, maximum>},
    {"v_maximum_f64", larger<f64, maximum>},
    {"v_pk_maximum_f16", larger_half<maximum>, packed},
    {"v_maximum3_f16",
     of_three_halves<one_then_other<f16, maximum, maximum>, usual::max3_of_halves>},
    {"v_maximum3_f32", of_three<one_then_other<f32, maximum, maximum>, usual::max3>},
    {"v_pk_maximum3_f16",
     of_three_halves<one_then_other<f16, maximum, maximum>, usual::max3_of_halves>, packed},
    {"v_minimummaximum_f16", simd<one_then_other<f16, minimum, maximum>>},
    {"v_maximumminimum_f16", simd<one_then_other<f16, maximum, minimum>>},
    {"v_minimummaximum_f32", simd<one_then_other<f32, minimum, maximum>>},
    {"v_maximumminimum_f32", simd<one_then_other<f32, maximum, minimum>>},
};

}  // namespace

void add_vector_extreme_ops(Lowerings& table) { add_ops(table, ops); }

}  // namespace wavekiln::emu
