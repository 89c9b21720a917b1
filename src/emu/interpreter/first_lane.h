// Makes primitives from a semantic function that work on progressions, by applying it to the first
// lane. passes/progressions.h has the idea.
#pragma once

#include <utility>

#include "emu/interpreter/deoptimise.h"
#include "emu/ir/signature.h"

namespace wavekiln::emu {

using OperandValues = std::array<u64, 3>;

// How a function's result follows from operands that count up. The masks have a bit for each.
struct FirstLaneFunction {
  enum class Shape : u8 {
    linear,   // It adds its operands, and multiplies the `scaled` by the `factors`.
    passing,  // It is bitwise, and expected to leave the bits that vary as they are.
    flat,     // It is monotonic or bitwise, and expected to be the same in all lanes.
  };

  Shape shape;
  u8 may_vary;
  u8 scaled;
  u8 factors;
  unsigned operand_count;
  Flagged<u64> (*evaluate)(const OperandValues&, Flag);
  const Primitive* if_linear;
  // For the other shapes, by the one operand that varies.
  std::array<const Primitive*, 3> if_varying;
};

// The data of those primitives.

struct FirstLaneOperands {
  std::array<Scalar, 3> sources;
  u32 span;  // From the first lane to the last: of the result if linear, else of the operand.
  u32 passed_bits;
  Deoptimisation otherwise;
};

// Whether a progression that starts so changes its top bit.
inline bool crosses_sign(u32 first, u32 span) { return from_bits<i32>(first ^ (first + span)) < 0; }

// A mask of the low bits in which its lanes may differ.
inline u64 varying_bits(u64 first, u32 span) {
  return ~u64{0} >> std::countl_zero((first ^ (first + span)) | 1);
}

// The JIT makes the same checks.
inline constexpr Fusion fused_crosses_sign = fusing<crosses_sign>(Fusion::Form::scalars);
inline constexpr Fusion fused_varying_bits = fusing<varying_bits>(Fusion::Form::scalars);

namespace detail {

template <auto Function>
struct OnFirstLane;

template <class Result, class... Parameters, Result (*Function)(Parameters...)>
struct OnFirstLane<Function> {
  static constexpr Signature signature = signature_of(Function);
  using Value = std::conditional_t<signature.result.bits == 64, u64, u32>;

  [[gnu::always_inline]] static Flagged<u64> evaluate(const OperandValues& values, Flag flag) {
    const auto result = OneLane<Function>::apply(values, /*uniform=*/0, flag.is_set, /*lane=*/0);
    return {result.value, signature.gives_flag && result.flag};
  }

  [[gnu::always_inline]] static OperandValues read(const Wave& wave, const FirstLaneOperands& it) {
    OperandValues values{};
    for (unsigned index = 0; index < signature.operand_count; ++index) {
      // In halves, since they may just have been stored so.
      const volatile u32* slots = &wave.slots[it.sources[index].slot];
      const u64 high = signature.parameters[index].bits == 64 ? slots[1] : 0;
      values[index] = slots[0] | high << 32 | it.sources[index].constant;
    }
    return values;
  }

  [[gnu::always_inline]] static const Step* write(Wave& wave, const Step& step,
                                                  Flagged<u64> result) {
    if constexpr (signature.result.bits != 0) wave.set(step.dst, static_cast<Value>(result.value));
    if constexpr (signature.gives_flag)
      wave.set_mask(step.flag_out, result.flag ? wave.lanes() : 0);
    return step.next();
  }

  // If the low dword does not wrap, no lane carries into what is above it unless all do.
  static const Step* linear(Wave& wave, const Step& step) {
    const auto& operands = step.data_as<FirstLaneOperands>();
    const LaneMask flags = signature.takes_flag ? wave.mask(step.flag_in) & wave.lanes() : 0;
    const Flagged<u64> result = evaluate(read(wave, operands), {flags != 0});
    const bool crosses = crosses_sign(result.value, operands.span);
    if (!wave.is_all_active() || crosses || (flags != 0 && flags != wave.lanes())) [[unlikely]] {
      return deoptimise(wave, step, operands.otherwise);
    }
    return write(wave, step, result);
  }

  // Tries both ends of the range in which only the operand's varying bits change.
  template <unsigned Varying>
  static const Step* bounded(Wave& wave, const Step& step) {
    const auto& operands = step.data_as<FirstLaneOperands>();
    OperandValues values = read(wave, operands);
    const u64 first = values[Varying];
    const u64 varying = varying_bits(first, operands.span);
    const auto at = [&](u64 value) {
      values[Varying] = value;
      return evaluate(values, {});
    };
    if (!wave.is_all_active() || at(first | varying).value - at(first & ~varying).value !=
                                     (varying & operands.passed_bits)) [[unlikely]] {
      return deoptimise(wave, step, operands.otherwise);
    }
    return write(wave, step, at(first));
  }

  template <auto Body, Fusion::Form Fused = Fusion::Form::linear, u8 Varying = 0>
  static constexpr Primitive by{name_in_source<Function>(),
                                {.reads = state::exec},
                                on_any_host<Body>,
                                fusing<Function>(Fused, Varying)};

  template <unsigned MayVary, unsigned Operand>
  static constexpr const Primitive* if_varying() {
    if constexpr ((MayVary >> Operand & 1) != 0)
      return &by<bounded<Operand>, Fusion::Form::bounded, Operand>;
    return nullptr;
  }

  template <unsigned MayVary>
  static constexpr FirstLaneFunction of_shape(FirstLaneFunction::Shape shape) {
    return {.shape = shape,
            .may_vary = MayVary,
            .operand_count = signature.operand_count,
            .evaluate = evaluate,
            .if_linear = &by<linear>,
            .if_varying = {if_varying<MayVary, 0>(), if_varying<MayVary, 1>(),
                           if_varying<MayVary, 2>()}};
  }
};

}  // namespace detail

template <auto Function, u8 Scaled = 0, u8 Factors = 0>
inline constexpr FirstLaneFunction linear{
    FirstLaneFunction::Shape::linear,
    0b111 & ~Factors,
    Scaled,
    Factors,
    detail::OnFirstLane<Function>::signature.operand_count,
    detail::OnFirstLane<Function>::evaluate,
    &detail::OnFirstLane<Function>::template by<detail::OnFirstLane<Function>::linear>};

template <auto Function, unsigned MayVary = 0b11>
inline constexpr FirstLaneFunction passing =
    detail::OnFirstLane<Function>::template of_shape<MayVary>(FirstLaneFunction::Shape::passing);

template <auto Function, unsigned MayVary = 0b11>
inline constexpr FirstLaneFunction flat =
    detail::OnFirstLane<Function>::template of_shape<MayVary>(FirstLaneFunction::Shape::flat);

}  // namespace wavekiln::emu
