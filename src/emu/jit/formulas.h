// What scalar instructions do to one lane's bit of each slot, as formulas in what the slots held at
// first. For a slot that is no mask, the formula stands for the whole number.
#pragma once

#include "emu/jit/flow_graph.h"
#include "emu/jit/mask_logic.h"
#include "emu/jit/slot_facts.h"

namespace wavekiln::emu::jit {

// Equal ones stand for equal bits, unless they are unknown. The lowest bit of one negates it.
enum class Formula : u32 { zero, one, unknown };

inline Formula common_to(Formula /*a*/, Formula /*b*/) { return Formula::unknown; }

using SlotFormulas = SlotFacts<Formula>;

class Formulas {
 public:
  explicit Formulas(Place exec) : exec_(exec) {}

  // Each slot has a formula of its own.
  SlotFormulas at_first();
  void apply(const Node& node, SlotFormulas& slots);

 private:
  struct Key {
    std::string_view name;
    u64 number;
    std::vector<Formula> operands{};

    auto operator<=>(const Key&) const = default;
  };

  void apply_to_masks(const MaskLogic& logic, TruthTable table, SlotFormulas& slots);
  void apply_to_numbers(const Fused& fused, SlotFormulas& slots);
  Formula dword_of(const Operand& operand, unsigned index, const SlotFormulas& slots);
  Formula combined(TruthTable table, Formula a, Formula b);
  Formula find(Key key);

  Place exec_;
  std::map<Key, Formula> known_;
};

}  // namespace wavekiln::emu::jit
