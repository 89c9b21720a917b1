#include "emu/exec/first_lane.h"

namespace wavekiln::emu {
namespace {

using Shape = FirstLaneFunction::Shape;

struct Operands {
  std::array<Scalar, 3> sources;
  OperandValues strides{};
  unsigned varying = 0;
  unsigned constants = 0;
};

// Empty unless each is a scalar or a progression.
std::optional<Operands> find_operands(Emitter& emitter, const Signature& signature) {
  Operands found;
  for (unsigned index = 0; index < signature.operand_count; ++index) {
    const Field field = source_fields[index];
    const ValueType type = signature.parameters[index];
    if (!emitter.is_vgpr(field)) {
      found.sources[index] = emitter.scalar(field, type);
      found.constants |= found.sources[index].slot == slot::zero ? 1U << index : 0;
      continue;
    }
    const Row row = emitter.row_of(field, type.dwords());
    const auto stride = emitter.translation().known.stride_of(row, type.dwords());
    if (!stride) return std::nullopt;
    found.sources[index] = {.slot = first_lane_slot(row)};
    found.strides[index] = *stride;
    found.varying |= *stride != 0 ? 1U << index : 0;
  }
  return found;
}

std::optional<u64> linear_stride(const FirstLaneFunction& function, const Operands& operands) {
  if ((operands.varying & function.scaled) != 0 && (function.factors & ~operands.constants) != 0)
    return std::nullopt;
  OperandValues first{};
  OperandValues second = operands.strides;
  for (unsigned index = 0; index < first.size(); ++index) {
    if ((function.factors >> index & 1) != 0)
      first[index] = second[index] = operands.sources[index].constant;
  }
  return function.evaluate(second, {}).value - function.evaluate(first, {}).value;
}

}  // namespace

bool emit_on_first_lane(Emitter& emitter, const FirstLaneFunction& function,
                        const Signature& signature, Step step) {
  const auto operands =
      emitter.follows_progressions() ? find_operands(emitter, signature) : std::nullopt;
  if (!operands || (operands->varying & ~function.may_vary) != 0) return false;

  Handler handler = function.if_linear;
  std::optional<u64> stride = 0;
  u32 spanned = 0;
  if (function.shape == Shape::linear) {
    stride = linear_stride(function, *operands);
    spanned = stride.value_or(0);
  } else if (operands->varying != 0) {
    if (!std::has_single_bit(operands->varying)) return false;
    const unsigned index = std::countr_zero(operands->varying);
    handler = function.if_varying[index];
    spanned = operands->strides[index];
    stride = function.shape == Shape::passing ? spanned : 0;
  }
  const unsigned dwords = signature.result.bits / 32;
  const Row result = dwords != 0 ? emitter.row_of(Field::vdst, dwords) : row::first_vgpr;
  if (!stride || *stride > Progressions::widest_stride ||
      result + dwords > row::first_vgpr + followed_vgprs)
    return false;

  step.dst = first_lane_slot(result);
  step.scalar[1] = emitter.keep(detail::FirstLaneOperands{
      operands->sources, spanned * (emitter.lane_count() - 1),
      function.shape == Shape::passing ? UINT32_MAX : 0, plan_retreat(emitter)});
  emitter.emit(handler, step);
  for (unsigned dword = 0; dword < dwords; ++dword)
    emitter.translation().known.set(result + dword, dword == 0 ? *stride : 0);
  return true;
}

}  // namespace wavekiln::emu
