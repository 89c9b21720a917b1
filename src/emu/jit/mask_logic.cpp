#include "emu/jit/mask_logic.h"

#include "emu/semantics/bitwise.h"

namespace wavekiln::emu::jit {
namespace {

using namespace sem;

template <auto... Functions>
std::optional<TruthTable> table_among(const std::type_info& function) {
  std::optional<TruthTable> table;
  const auto try_one = [&]<auto Function>() {
    if (is_one_of<Function>(function))
      table = OneLane<Function>::value(first_bit, second_bit, 0, 0, false, 0) & 0b1111;
  };
  (try_one.template operator()<Functions>(), ...);
  return table;
}

template <class M>
std::optional<TruthTable> table_of(const std::type_info& function) {
  return table_among<bit_not<M>, bit_and<M>, bit_or<M>, bit_xor<M>, nand<M>, nor<M>, xnor<M>,
                     and_not<M>, or_not<M>, not_and<M>, not_or<M>>(function);
}

}  // namespace

std::optional<MaskLogic> mask_logic_of(const Fused& fused) {
  const Operation& operation = fused.operation;
  if (operation.form == Fusion::Form::copy)
    return MaskLogic{{operation.source()}, operation.result(), first_bit};
  if (operation.form != Fusion::Form::scalars || !operation.dst) return std::nullopt;

  const std::type_info& function = *fused.fusion->function;
  const auto table = operation.dst.count == 1 ? table_of<u32>(function) : table_of<u64>(function);
  if (!table && !is_one_of<first_if<u32>, first_if<u64>>(function)) return std::nullopt;
  return MaskLogic{{operation.operands[0], operation.operands[1]},
                   operation.dst,
                   table,
                   static_cast<bool>(operation.flag_out)};
}

}  // namespace wavekiln::emu::jit
