#include "emu/jit/formulas.h"

#include <algorithm>

namespace wavekiln::emu::jit {
namespace {

using enum Formula;

Formula negated(Formula formula) {
  return formula == unknown ? unknown : Formula{static_cast<u32>(formula) ^ 1};
}

bool is_constant(Formula formula) { return formula == zero || formula == one; }

}  // namespace

SlotFormulas Formulas::at_first() {
  SlotFormulas slots;
  for (u64 at = 0; Formula& formula : slots) formula = find({"slot", at++});
  slots[slot::zero] = zero;
  return slots;
}

void Formulas::apply(const Node& node, SlotFormulas& slots) {
  for (const Fused& fused : node.operations) {
    if (fused.operation.works_on_rows()) {
      slots.fill(fused.operation.flag_out, slots.are_all(exec_, zero) ? zero : unknown);
    } else if (const auto logic = mask_logic_of(fused); logic && logic->table) {
      apply_to_masks(*logic, *logic->table, slots);
    } else {
      apply_to_numbers(fused, slots);
    }
  }
}

void Formulas::apply_to_masks(const MaskLogic& logic, TruthTable table, SlotFormulas& slots) {
  const auto& [a, b] = logic.operands;
  std::vector<Formula> dwords;
  for (unsigned index = 0; index < logic.result.count; ++index)
    dwords.push_back(combined(table, dword_of(a, index, slots), dword_of(b, index, slots)));
  std::ranges::copy(dwords, slots.begin() + logic.result.first);
  if (logic.sets_scc) slots[slot::scc] = find({"is not zero", 0, dwords});
}

void Formulas::apply_to_numbers(const Fused& fused, SlotFormulas& slots) {
  const Operation& operation = fused.operation;
  const std::type_info* function = fused.fusion->function;
  Key call{function != nullptr ? function->name() : "load",
           u64{bits_of(operation.offset)} << 16 | operation.bytes << 8 | operation.detail};
  const auto& [a, b, c] = operation.operands;
  for (const Operand& operand : {a, b, c, operation.uniform, Operand{.place = operation.flag_in}}) {
    for (unsigned index = 0; index < 2; ++index)
      call.operands.push_back(dword_of(operand, index, slots));
  }
  const Formula whole = find(std::move(call));
  for (unsigned index = 0; index < operation.dst.count; ++index)
    slots[operation.dst.first + index] = find({"dword", index, {whole}});
  slots.fill(operation.flag_out, find({"flag", 0, {whole}}));
}

Formula Formulas::dword_of(const Operand& operand, unsigned index, const SlotFormulas& slots) {
  if (const Place place = operand.place)
    return index < place.count ? slots[place.first + index] : zero;
  const u32 bits = operand.constant >> 32 * index;
  return bits == 0 ? zero : bits == UINT32_MAX ? one : find({"constant", bits});
}

Formula Formulas::combined(TruthTable table, Formula a, Formula b) {
  const auto entry = [&](bool first, bool second) {
    return (table >> (2 * first + second) & 1) != 0;
  };
  const auto by = [](Formula only, bool if_zero, bool if_one) {
    if (if_zero == if_one) return if_one ? one : zero;
    return if_one ? only : negated(only);
  };
  if (is_constant(a)) return by(b, entry(a == one, false), entry(a == one, true));
  if (is_constant(b)) return by(a, entry(false, b == one), entry(true, b == one));
  if (a != unknown && (a == b || a == negated(b)))
    return by(a, entry(false, a != b), entry(true, a == b));
  return find({"logic", table, {a, b}});
}

Formula Formulas::find(Key key) {
  if (std::ranges::count(key.operands, unknown) != 0) return unknown;
  const auto fresh = static_cast<Formula>(2 * known_.size() + 4);
  return known_.try_emplace(std::move(key), fresh).first->second;
}

}  // namespace wavekiln::emu::jit
