// Dot products of the small numbers in two registers.
#include "emu/lower/vector_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/accumulate_ordinary.h"
#include "emu/semantics/media.h"

namespace wavekiln::emu {
namespace {

using namespace sem;
using format::bf16, format::bf8, format::fp8;

constexpr VectorOp ops[] = {
    {"v_dot2_i32_i16",
     simd<dot<i32, 16>>,
     {.form = Form::dot, .saturating = simd<dot_saturating<i32, 16>>}},
    {"v_dot2_u32_u16",
     simd<dot<u32, 16>>,
     {.form = Form::dot, .saturating = simd<dot_saturating<u32, 16>>}},
    {"v_dot4_i32_i8",
     simd<dot<i32, 8>>,
     {.form = Form::dot_of_small, .saturating = simd<dot_saturating<i32, 8>>}},
    {"v_dot8_i32_i4",
     simd<dot<i32, 4>>,
     {.form = Form::dot_of_small, .saturating = simd<dot_saturating<i32, 4>>}},
    {"v_dot8_u32_u4",
     simd<dot<u32, 4>>,
     {.form = Form::dot_of_small, .saturating = simd<dot_saturating<u32, 4>>}},

    {"v_dot2c_i32_i16", simd<dot<i32, 16>>, {.sources = accumulating}},
    {"v_dot4c_i32_i8", simd<dot<i32, 8>>, {.sources = accumulating}},
    {"v_dot8c_i32_i4", simd<dot<i32, 4>>, {.sources = accumulating}},

};

// On gfx1250 a product of bytes wraps, whatever its clamp bit says.
template <class A, u32 Size, class B = A, class Sum = A>
void lower_small(Emitter& emitter) {
  const bool wraps = Size == 8 && emitter.processor().family == Family::cdna5;
  const LaneFunction& wrapping = simd<dot<A, Size, B>>;
  const LaneFunction& clamped = wraps ? wrapping : simd<dot_saturating<A, Size, B, Sum>>;
  vector_lowering(wrapping, {.form = Form::dot_of_small, .saturating = clamped})(emitter);
}

// The neg bits say which of the two sources are signed.
template <u32 Size>
void lower_either_sign(Emitter& emitter) {
  const auto lower = [&]<class A, class B>(A /*a*/, B /*b*/) {
    lower_small<A, Size, B, i32>(emitter);
  };
  const auto with_first = [&](auto a) {
    emitter.has_modifier(1, isa::modifier::negate) ? lower(a, i32{}) : lower(a, u32{});
  };
  emitter.has_modifier(0, isa::modifier::negate) ? with_first(i32{}) : with_first(u32{});
}

template <class Sum>
constexpr FloatFormat format_of = std::same_as<Sum, f32>   ? format::f32
                                  : std::same_as<Sum, f16> ? format::f16
                                                           : bf16;

template <class Sum, FloatFormat A>
constexpr LaneFunction on_rdna3 =
    mostly<dot_by<Rdna3<format_of<Sum>>, Sum, A, A, true>, ordinary::is_ordinary_dot<Sum, A, A>,
           ordinary::dot_by<ordinary::Rdna3<format_of<Sum>>, Sum, A, A>>;

template <class Sum, FloatFormat A, FloatFormat B = A, unsigned Terms = 32 / A.bits()>
constexpr LaneFunction on_rdna4 =
    mostly<dot_by<Rdna4<Terms, Terms, format_of<Sum>>, Sum, A, B>,
           ordinary::is_ordinary_dot<Sum, A, B>,
           ordinary::dot_by<ordinary::Rdna4<Terms, 1, format_of<Sum>>, Sum, A, B>>;

// Each generation adds floats in its own way.
struct FloatDot {
  LaneFunction rdna3;
  LaneFunction rdna4;
  LaneFunction earlier{};
};

constexpr FloatDot f32_from_f16{on_rdna3<f32, format::f16>, on_rdna4<f32, format::f16>,
                                simd<dot_halves>};
constexpr FloatDot f32_from_bf16{on_rdna3<f32, bf16>, on_rdna4<f32, bf16>, simd<dot_bf16>};
constexpr FloatDot f16_from_f16{on_rdna3<f16, format::f16>, on_rdna4<f16, format::f16>};
constexpr FloatDot bf16_from_bf16{on_rdna3<u16, bf16>, on_rdna4<u16, bf16>};

// From RDNA 3 on, these ignore the float modes and the clamp bit, and the accumulating ones put an
// inline constant in both halves.
Lowering on_dot_unit(const LaneFunction& function, const Quirks& quirks) {
  return [lowering = vector_lowering(function, quirks)](Emitter& emitter) {
    isa::Instruction plain = emitter.instruction();
    plain[Field::clamp] = {};
    isa::Operand& first = plain[Field::src0];
    if (plain.has(isa::Flag::accumulates) && first.kind == isa::Operand::Kind::constant &&
        !first.is_literal)
      first.value = u64{0x1'0001} * static_cast<u16>(first.value);
    Emitter part = emitter.for_part(plain, emitter.mode().with_plain_floats());
    lowering(part);
  };
}

Lowering float_lowering(const FloatDot& dot, Quirks quirks) {
  return [&dot, quirks](Emitter& emitter) {
    const Family family = emitter.processor().family;
    if (family < Family::rdna3) return vector_lowering(dot.earlier, quirks)(emitter);
    on_dot_unit(family == Family::rdna3 ? dot.rdna3 : dot.rdna4, quirks)(emitter);
  };
}

template <FloatFormat A, FloatFormat B>
Lowering float_bytes_lowering() {
  return on_dot_unit(on_rdna4<f32, A, B>, {.form = Form::dot_of_small});
}

}  // namespace

void add_vector_dot_ops(Lowerings& table) {
  add_ops(table, ops);
  table.add({
      {"v_dot4_u32_u8", lower_small<u32, 8>},
      {"v_dot4_i32_iu8", lower_either_sign<8>},
      {"v_dot8_i32_iu4", lower_either_sign<4>},
      {"v_dot2_f32_f16", float_lowering(f32_from_f16, {.form = Form::dot})},
      {"v_dot2c_f32_f16", float_lowering(f32_from_f16, {.sources = accumulating})},
      {"v_dot2_f32_bf16", float_lowering(f32_from_bf16, {.form = Form::dot})},
      {"v_dot2c_f32_bf16", float_lowering(f32_from_bf16, {.sources = accumulating})},
      {"v_dot2_f16_f16", float_lowering(f16_from_f16, {})},
      {"v_dot2_bf16_bf16", float_lowering(bf16_from_bf16, {})},
      {"v_dot4_f32_fp8_fp8", float_bytes_lowering<fp8, fp8>()},
      {"v_dot4_f32_fp8_bf8", float_bytes_lowering<fp8, bf8>()},
      {"v_dot4_f32_bf8_fp8", float_bytes_lowering<bf8, fp8>()},
      {"v_dot4_f32_bf8_bf8", float_bytes_lowering<bf8, bf8>()},
  });
}

}  // namespace wavekiln::emu
