// Vector integer arithmetic, whole and packed.
#include "emu/lower/rows.h"
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/media.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

template <auto Function, class Sum, class Factor>
Sum without_flag(Factor a, Factor b, Sum c) {
  return Function(a, b, c).value;
}

constexpr VectorOp ops[] = {
    {"v_add_u32",
     hot<add<u32>>,
     {.saturating = simd<add_saturating<u32>>, .on_progressions = &linear<add<u32>>}},
    {"v_sub_u32",
     hot<subtract<u32>>,
     {.saturating = simd<subtract_saturating<u32>>, .on_progressions = &linear<subtract<u32>>}},
    {"v_subrev_u32",
     hot<subtract_reversed<u32>>,
     {.saturating = simd<subtract_reversed_saturating<u32>>,
      .on_progressions = &linear<subtract_reversed<u32>>}},
    {"v_add_u16", simd<add<u16>>, {.saturating = simd<add_saturating<u16>>}},
    {"v_sub_u16", simd<subtract<u16>>, {.saturating = simd<subtract_saturating<u16>>}},
    {"v_subrev_u16",
     simd<subtract_reversed<u16>>,
     {.saturating = simd<subtract_reversed_saturating<u16>>}},
    {"v_add_i32", simd<add<u32>>, {.saturating = simd<add_saturating<i32>>}},
    {"v_sub_i32", simd<subtract<u32>>, {.saturating = simd<subtract_saturating<i32>>}},
    {"v_add_i16", simd<add<u16>>, {.saturating = simd<add_saturating<i16>>}},
    {"v_sub_i16", simd<subtract<u16>>, {.saturating = simd<subtract_saturating<i16>>}},
    {"v_add_co_u32",
     hot<add_flagged<u32>>,
     {.saturating = simd<limited<add_flagged<u32>, ~0U>>,
      .on_progressions = &linear<add_flagged<u32>>}},
    {"v_sub_co_u32",
     simd<subtract_flagged<u32>>,
     {.saturating = simd<limited<subtract_flagged<u32>, 0>>,
      .on_progressions = &linear<subtract_flagged<u32>>}},
    {"v_subrev_co_u32",
     simd<subtract_reversed_flagged>,
     {.saturating = simd<limited<subtract_reversed_flagged, 0>>}},
    {"v_addc_co_u32",
     hot<add_with_carry>,
     {.saturating = simd<limited<add_with_carry, ~0U, Flag>>,
      .on_progressions = &linear<add_with_carry>}},
    {"v_subb_co_u32",
     simd<subtract_with_borrow>,
     {.saturating = simd<limited<subtract_with_borrow, 0, Flag>>}},
    {"v_subbrev_co_u32",
     simd<subtract_reversed_with_borrow>,
     {.saturating = simd<limited<subtract_reversed_with_borrow, 0, Flag>>}},
    {"v_add3_u32", hot<add3, 0b010, 0b100>, {.on_progressions = &linear<add3>}},
    {"v_xad_u32", simd<xor_add>},
    {"v_lshl_add_u32",
     hot<shift_add, 0b011, 0b110, 0b010>,
     {.on_progressions = &linear<shift_add, 0b001, 0b010>}},
    {"v_lshl_add_u64",
     hot<shift_add_wide, 0b011, 0b110, 0b010>,
     {.on_progressions = &linear<shift_add_wide, 0b001, 0b010>}},
    {"v_add_lshl_u32",
     hot<add_shift, 0b100>,
     {.on_progressions = &linear<add_shift, 0b011, 0b100>}},

    {"v_mul_lo_u32",
     hot<multiply<u32>, 0b01, 0b10>,
     {.on_progressions = &linear<multiply<u32>, 0b01, 0b10>}},
    {"v_mul_lo_i32", simd<multiply<u32>>},
    {"v_mul_lo_u16", simd<multiply<u16>>},
    {"v_mul_hi_i32", simd<multiply_high<i32>>},
    {"v_mul_hi_u32", simd<multiply_high<u32>>},
    {"v_mul_i32_i24", simd<multiply24<i32>>, {.saturating = simd<multiply24_saturating<i32>>}},
    {"v_mul_hi_i32_i24", simd<multiply24_high<i32>>},
    {"v_mad_i32_i24",
     simd<multiply24_add<i32>>,
     {.saturating = simd<multiply24_add_saturating<i32>>}},
    {"v_mul_u32_u24", simd<multiply24<u32>>, {.saturating = simd<multiply24_saturating<u32>>}},
    {"v_mul_hi_u32_u24", simd<multiply24_high<u32>>},
    {"v_mad_u32_u24",
     simd<multiply24_add<u32>>,
     {.saturating = simd<multiply24_add_saturating<u32>>}},
    {"v_mad_i16",
     simd<multiply_add<i16, i16>>,
     {.saturating = simd<multiply_add_saturating<i16, i16>>}},
    {"v_mad_u16",
     simd<multiply_add<u16, u16>>,
     {.saturating = simd<multiply_add_saturating<u16, u16>>}},
    {"v_mad_legacy_i16",
     simd<multiply_add<i16, i16>>,
     {.saturating = simd<multiply_add_saturating<i16, i16>>}},
    {"v_mad_legacy_u16",
     simd<multiply_add<u16, u16>>,
     {.saturating = simd<multiply_add_saturating<u16, u16>>}},
    {"v_mad_i32_i16",
     simd<multiply_add<i32, i16>>,
     {.saturating = simd<multiply_add_saturating<i32, i16>>}},
    {"v_mad_u32_u16",
     simd<multiply_add<u32, u16>>,
     {.saturating = simd<multiply_add_saturating<u32, u16>>}},
    {"v_mad_i64_i32",
     simd<multiply_add_wide<i64, i32>>,
     {.saturating = simd<multiply_add_wide_saturating<i64, i32>>,
      .on_progressions = &linear<multiply_add_wide<i64, i32>, 0b001, 0b010>}},
    {"v_mad_u64_u32",
     hot<multiply_add_wide<u64, u32>, 0b110, 0b010>,
     {.saturating = simd<multiply_add_wide_saturating<u64, u32>>,
      .on_progressions = &linear<multiply_add_wide<u64, u32>, 0b001, 0b010>}},

    {"v_mad_u32", simd<multiply_add<u32, u32>>},
    {"v_mad_nc_i64_i32",
     simd<without_flag<multiply_add_wide<i64, i32>, i64, i32>>,
     {.saturating = serial<without_flag<multiply_add_wide_saturating<i64, i32>, i64, i32>>}},
    {"v_mad_nc_u64_u32",
     simd<without_flag<multiply_add_wide<u64, u32>, u64, u32>>,
     {.saturating = serial<without_flag<multiply_add_wide_saturating<u64, u32>, u64, u32>>}},
    {"v_add_nc_u64", simd<add<u64>>, {.saturating = serial<add_saturating<u64>>}},
    {"v_sub_nc_u64", simd<subtract<u64>>, {.saturating = serial<subtract_saturating<u64>>}},
    {"v_mul_u64", simd<multiply_wide>},
    {"v_add_min_i32", serial<one_then_other<i32, add_saturating, min>>},
    {"v_add_min_u32", serial<one_then_other<u32, add_saturating, min>>},
    {"v_add_max_i32", serial<one_then_other<i32, add_saturating, max>>},
    {"v_add_max_u32", serial<one_then_other<u32, add_saturating, max>>},
    {"v_pk_add_min_i16", serial<one_then_other<i16, add_saturating, min>>, {.form = Form::packed}},
    {"v_pk_add_min_u16", serial<one_then_other<u16, add_saturating, min>>, {.form = Form::packed}},
    {"v_pk_add_max_i16", serial<one_then_other<i16, add_saturating, max>>, {.form = Form::packed}},
    {"v_pk_add_max_u16", serial<one_then_other<u16, add_saturating, max>>, {.form = Form::packed}},
    {"v_pk_min3_i16", simd<min3<i16>>, {.form = Form::packed}},
    {"v_pk_min3_u16", simd<min3<u16>>, {.form = Form::packed}},
    {"v_pk_max3_i16", simd<max3<i16>>, {.form = Form::packed}},
    {"v_pk_max3_u16", simd<max3<u16>>, {.form = Form::packed}},

    {"v_min_i64", serial<min<i64>>},
    {"v_min_u64", serial<min<u64>>},
    {"v_max_i64", serial<max<i64>>},
    {"v_max_u64", serial<max<u64>>},
    {"v_min_i32", simd<min<i32>>},
    {"v_min_u32", simd<min<u32>>},
    {"v_min_i16", simd<min<i16>>},
    {"v_min_u16", simd<min<u16>>},
    {"v_max_i32", simd<max<i32>>},
    {"v_max_u32", simd<max<u32>>},
    {"v_max_i16", simd<max<i16>>},
    {"v_max_u16", simd<max<u16>>},
    {"v_min3_i32", simd<min3<i32>>},
    {"v_min3_u32", simd<min3<u32>>},
    {"v_min3_i16", simd<min3<i16>>},
    {"v_min3_u16", simd<min3<u16>>},
    {"v_max3_i32", simd<max3<i32>>},
    {"v_max3_u32", simd<max3<u32>>},
    {"v_max3_i16", simd<max3<i16>>},
    {"v_max3_u16", simd<max3<u16>>},
    {"v_minmax_i32", simd<one_then_other<i32, min, max>>},
    {"v_minmax_u32", simd<one_then_other<u32, min, max>>},
    {"v_maxmin_i32", simd<one_then_other<i32, max, min>>},
    {"v_maxmin_u32", simd<one_then_other<u32, max, min>>},
    {"v_med3_i32", simd<median<i32>>},
    {"v_med3_u32", simd<median<u32>>},
    {"v_med3_i16", simd<median<i16>>},
    {"v_med3_u16", simd<median<u16>>},

    {"v_pk_add_i16",
     simd<add<u16>>,
     {.form = Form::packed, .saturating = simd<add_saturating<i16>>}},
    {"v_pk_sub_i16",
     simd<subtract<u16>>,
     {.form = Form::packed, .saturating = simd<subtract_saturating<i16>>}},
    {"v_pk_mad_i16",
     simd<multiply_add<i16, i16>>,
     {.form = Form::packed, .saturating = simd<multiply_add_saturating<i16, i16>>}},
    {"v_pk_min_i16", simd<min<i16>>, {.form = Form::packed}},
    {"v_pk_max_i16", simd<max<i16>>, {.form = Form::packed}},
    {"v_pk_add_u16",
     simd<add<u16>>,
     {.form = Form::packed, .saturating = simd<add_saturating<u16>>}},
    {"v_pk_sub_u16",
     simd<subtract<u16>>,
     {.form = Form::packed, .saturating = simd<subtract_saturating<u16>>}},
    {"v_pk_mad_u16",
     simd<multiply_add<u16, u16>>,
     {.form = Form::packed, .saturating = simd<multiply_add_saturating<u16, u16>>}},
    {"v_pk_min_u16", simd<min<u16>>, {.form = Form::packed}},
    {"v_pk_max_u16", simd<max<u16>>, {.form = Form::packed}},
    {"v_pk_mul_lo_u16", simd<multiply<u16>>, {.form = Form::packed}},

    {"v_sad_u8",
     simd<sum_of_differences<8>>,
     {.saturating = simd<sum_saturating<sum_of_differences<8>>>}},
    {"v_sad_u16",
     simd<sum_of_differences<16>>,
     {.saturating = simd<sum_saturating<sum_of_differences<16>>>}},
    {"v_sad_u32",
     simd<sum_of_differences<32>>,
     {.saturating = simd<sum_saturating<sum_of_differences<32>>>}},
    {"v_sad_hi_u8",
     simd<sum_of_differences_high>,
     {.saturating = simd<sum_saturating<sum_of_differences_high>>}},
    {"v_msad_u8",
     simd<sum_of_differences<8, true>>,
     {.saturating = simd<sum_saturating<sum_of_differences<8, true>>>}},
    {"v_qsad_pk_u16_u8",
     simd<four_sums_of_differences<false>>,
     {.saturating = simd<four_sums_of_differences<false, true>>}},
    {"v_mqsad_pk_u16_u8",
     simd<four_sums_of_differences<true>>,
     {.saturating = simd<four_sums_of_differences<true, true>>}},
    {"v_lerp_u8", simd<average_bytes>},
};

// The only ALU instruction with a 128-bit result, so it is no function of one lane.
template <u32 (*Add)(u32, u32)>
struct FourWideSums {
  static void run(auto batch, Wave& wave, const Step& step) {
    const Lanes* window = &wave.rows[step.src[0]];
    const auto* references = reinterpret_cast<const u8*>(&wave.rows[step.src[1]]);
    for (u32 byte = 0; byte < 4; ++byte) {
      Lanes& result = wave.rows[step.dst + byte];
      const Lanes& sums = wave.rows[step.src[2] + byte];
      auto* bytes = reinterpret_cast<u8*>(&result);
      for_each_lane(batch, [&](unsigned lane) {
        result[lane] = __builtin_elementwise_fshr(window[1][lane], window[0][lane], 8 * byte);
      });
      for_each_lane<sizeof(Lanes)>(batch, [&](unsigned at) {
        const u8 difference = max(bytes[at], references[at]) - min(bytes[at], references[at]);
        bytes[at] = references[at] == 0 ? 0 : difference;
      });
      for_each_lane(batch, [&](unsigned lane) {
        result[lane] = Add(sums[lane], sum_of_bytes(result[lane]));
      });
    }
  }
};

void lower_four_wide_sums(Emitter& emitter) {
  const std::array sources{rows(source_row(emitter, Field::src0, type_of<u64>), 2),
                           rows(source_row(emitter, Field::src1, type_of<u32>)),
                           rows(source_rows(emitter, Field::src2, 4), 4)};
  const Row results = emitter.temporary(4);
  emitter.emit(emitter.bits(Field::clamp) != 0 ? vectorised<FourWideSums<add_saturating<u32>>>
                                               : vectorised<FourWideSums<add<u32>>>,
               {.dst = rows(results, 4), .src = sources});
  write_destination(emitter, results, 4);
}

}  // namespace

void add_vector_integer_ops(Lowerings& table) {
  add_ops(table, ops);
  table.add("v_mqsad_u32_u8", lower_four_wide_sums);
}

}  // namespace wavekiln::emu
