// Vector conversions.
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/conversion.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

constexpr VectorOp ops[] = {
    {"v_cvt_f16_f32", simd<to_float<f16, f32>>},
    {"v_cvt_f32_f16", simd<to_float<f32, f16>>},
    {"v_cvt_f32_f64", simd<to_float<f32, f64>>},
    {"v_cvt_f64_f32", simd<to_float<f64, f32>>},
    {"v_cvt_f16_i16", simd<to_float<f16, i16>>},
    {"v_cvt_f16_u16", simd<to_float<f16, u16>>},
    {"v_cvt_f32_i32", simd<to_float<f32, i32>>},
    {"v_cvt_f32_u32", simd<to_float<f32, u32>>},
    {"v_cvt_f64_i32", simd<to_float<f64, i32>>},
    {"v_cvt_f64_u32", simd<to_float<f64, u32>>},
    {"v_cvt_f32_bf16", simd<from_bf16>},
    {"v_cvt_i32_i16", simd<extend<i32, i16>>},
    {"v_cvt_u32_u16", simd<extend<u32, u16>>},
    {"v_cvt_f32_ubyte0", simd<byte_to_float<0>>},
    {"v_cvt_f32_ubyte1", simd<byte_to_float<1>>},
    {"v_cvt_f32_ubyte2", simd<byte_to_float<2>>},
    {"v_cvt_f32_ubyte3", simd<byte_to_float<3>>},
    {"v_cvt_off_f32_i4", simd<sixteenths_to_float>},

    {"v_cvt_i16_f16", simd<to_integer<i16, f16>>},
    {"v_cvt_u16_f16", simd<to_integer<u16, f16>>},
    {"v_cvt_i32_f32", simd<to_integer<i32, f32>>},
    {"v_cvt_u32_f32", simd<to_integer<u32, f32>>},
    {"v_cvt_i32_f64", simd<to_integer<i32, f64>>},
    {"v_cvt_u32_f64", simd<to_integer<u32, f64>>},
    {"v_cvt_flr_i32_f32", simd<floor_to_integer>},
    {"v_cvt_rpi_i32_f32", simd<round_half_up_to_integer>},
    {"v_cvt_norm_i16_f16", simd<to_normalised<i16, f16>>},
    {"v_cvt_norm_u16_f16", simd<to_normalised<u16, f16>>},

    {"v_pack_b32_f16", simd<convert_and_pack<f16, move<f16>>>},
    {"v_cvt_pkrtz_f16_f32", simd<convert_and_pack<f32, to_half_toward_zero>>},
    {"v_cvt_pk_f16_f32", simd<convert_and_pack<f32, to_float<f16, f32>>>},
    {"v_cvt_pk_bf16_f32", simd<convert_and_pack<f32, to_bf16>>},
    {"v_cvt_pk_i16_f32", simd<convert_and_pack<f32, to_integer<i16, f32>>>},
    {"v_cvt_pk_u16_f32", simd<convert_and_pack<f32, to_integer<u16, f32>>>},
    {"v_ashr_pk_i8_i32", simd<shift_into_bytes<i8>>},
    {"v_ashr_pk_u8_i32", simd<shift_into_bytes<u8>>},
    {"v_cvt_pk_i16_i32", simd<convert_and_pack<i32, saturate<i16, i32>>>},
    {"v_cvt_pk_u16_u32", simd<convert_and_pack<u32, saturate<u16, u32>>>},
    {"v_cvt_pknorm_i16_f16", simd<convert_and_pack<f16, to_normalised<i16, f16>>>},
    {"v_cvt_pknorm_i16_f32", simd<convert_and_pack<f32, to_normalised<i16, f32>>>},
    {"v_cvt_pknorm_u16_f16", simd<convert_and_pack<f16, to_normalised<u16, f16>>>},
    {"v_cvt_pknorm_u16_f32", simd<convert_and_pack<f32, to_normalised<u16, f32>>>},
    {"v_cvt_pk_u8_f32", simd<float_into_byte>},
    {"v_cvt_pkaccum_u8_f32", simd<float_into_byte>, {.sources = accumulating}},
    {"v_sat_pk_u8_i16", simd<halves_to_bytes>},
    {"v_sat_pk4_i4_i8", serial<bytes_to_nibbles<i8>>},
    {"v_sat_pk4_u4_u8", serial<bytes_to_nibbles<u8>>},
};

}  // namespace

void add_vector_conversion_ops(Lowerings& table) { add_ops(table, ops); }

}  // namespace wavekiln::emu
