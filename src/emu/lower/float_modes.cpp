#include "emu/lower/float_modes.h"

#include <cfenv>

namespace wavekiln::emu {
namespace {

struct FormatFunctions {
  LaneFunction flush, quiet, scale, clamp;
};

template <Float F>
constexpr FormatFunctions functions_of{simd<sem::flush<F>>, simd<sem::quiet<F>>,
                                       simd<sem::scale_result<F>>, simd<sem::clamp_to_unit<F>>};

const FormatFunctions& functions_for(ValueType type) {
  if (type.bits == 16) return functions_of<f16>;
  return type.bits == 32 ? functions_of<f32> : functions_of<f64>;
}

void set_host_rounding(Wave& /*wave*/, const Step& step) { std::fesetround(step.offset); }

void emit_in(Rounding rounding, Emitter& emitter, const MicroOp& op) {
  if (rounding == Rounding::nearest_even) return emitter.emit(op);
  constexpr std::array host_modes{FE_TONEAREST, FE_UPWARD, FE_DOWNWARD, FE_TOWARDZERO};
  emitter.emit(plain<set_host_rounding>, {.offset = host_modes[static_cast<u8>(rounding)]});
  emitter.emit(op);
  emitter.emit(plain<set_host_rounding>, {.offset = FE_TONEAREST});
}

// A conversion between f32 and another format rounds by the other's setting.
Rounding rounding_for(const Signature& signature, Mode mode) {
  if (!signature.result.is_float) return Rounding::nearest_even;
  const ValueType first = signature.parameters[0];
  return mode.rounding(signature.result.is_f32() && (first.is_f32() || !first.is_float));
}

bool clamps_overflow(const Emitter& emitter, ValueType type) {
  return type.is_float && type.bits == 16 && emitter.mode().clamps_f16_overflow();
}

// A processor that has an IEEE mode ignores omod in it, and whenever it keeps denormals.
i32 output_power(const Emitter& emitter, ValueType type) {
  const Mode mode = emitter.mode();
  if (emitter.processor().has_ieee_mode() &&
      (mode.is_ieee() || !mode.flushes_results(type.is_f32())))
    return 0;
  return std::array{0, 1, 2, -1}[emitter.bits(Field::omod) % 4];
}

}  // namespace

Row apply_sign(Emitter& emitter, Row value, ValueType type, bool absolute, bool negate) {
  if (!absolute && !negate) return value;
  const u64 sign = type.bits == 16 ? 0x8000 : 0x8000'0000;
  const Scalar masks = constant((absolute ? sign : 0) | (negate ? sign << 32 : 0));
  return compute(emitter,
                 type.bits == 64 ? simd<sem::clear_and_flip_high> : simd<sem::clear_and_flip>,
                 {value}, masks);
}

Row flush_input(Emitter& emitter, Row value, ValueType type) {
  if (!type.is_float || !emitter.mode().flushes_inputs(type.is_f32())) return value;
  return compute(emitter, functions_for(type).flush, {value});
}

Row quiet_nans(Emitter& emitter, Row value, ValueType type) {
  return type.is_float ? compute(emitter, functions_for(type).quiet, {value}) : value;
}

Row emit_rounded(Emitter& emitter, const Signature& signature, MicroOp op) {
  emit_in(rounding_for(signature, emitter.mode()), emitter, op);
  if (!clamps_overflow(emitter, signature.result)) return op.dst.first;
  const Row rounded = std::exchange(op.dst.first, emitter.temporary());
  emit_in(Rounding::toward_zero, emitter, op);
  return compute(emitter, simd<sem::undo_overflow>, {rounded, op.dst.first});
}

Row finish_result(Emitter& emitter, Row value, ValueType type) {
  if (!type.is_float) return value;
  const FormatFunctions& functions = functions_for(type);
  const Mode mode = emitter.mode();
  if (const i32 power = output_power(emitter, type);
      power != 0 || mode.flushes_results(type.is_f32())) {
    value = compute(emitter, power != 0 ? functions.scale : functions.flush, {value},
                    constant(bits_of(power)));
  }
  if (emitter.bits(Field::clamp) == 0) return value;
  return compute(emitter, functions.clamp, {value}, constant(mode.clamps_nan_to_zero() ? 1 : 0));
}

bool needs_finishing(const Emitter& emitter, ValueType type) {
  return type.is_float &&
         (emitter.mode().flushes_results(type.is_f32()) || output_power(emitter, type) != 0 ||
          emitter.bits(Field::clamp) != 0 || clamps_overflow(emitter, type));
}

}  // namespace wavekiln::emu
