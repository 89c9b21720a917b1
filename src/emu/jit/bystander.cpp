#include "emu/jit/bystander.h"

#include <algorithm>

#include "emu/jit/formulas.h"

namespace wavekiln::emu::jit {
namespace {

class Bystander {
 public:
  struct Walk {
    Area area;
    Facts<SlotFormulas> facts;
  };

  Bystander(FlowGraph& graph, NodeTest is_allowed)
      : graph_(graph), is_allowed_(std::move(is_allowed)), formulas_(graph.exec()) {}

  // Along every way that the wave might take.
  Walk walk(std::span<const Node* const> firsts, SlotFormulas at_first) {
    at_first.fill(graph_.exec(), Formula::zero);
    const auto may_pass = [&](const Node* node, const SlotFormulas& slots) {
      return is_allowed_(node) && (slots.are_all(graph_.exec(), Formula::zero) ||
                                   (!node->tested && !node->works_on_rows()));
    };
    Facts<SlotFormulas> facts = follow_while(firsts, at_first, may_pass);
    Area area =
        area_from(graph_, firsts, [&](const Node* node) { return may_pass(node, facts.at(node)); });
    return {std::move(area), std::move(facts)};
  }

  // For any lane, whether or not it is active.
  Facts<SlotFormulas> known_from(const Node* entry) {
    return follow_while({&entry, 1}, anything,
                        [&](const Node* node, const SlotFormulas&) { return is_allowed_(node); });
  }

  bool ends_alike(const Node* branch, SlotFormulas known) {
    for (unsigned at = 0; at < known.size(); ++at) {
      if (known[at] >= Formula::unknown) known[at] = anything[at];
    }
    const auto [area, facts] = walk(graph_.after(branch), known);
    if (area.exits.size() != 1) return false;
    const Node* meeting = area.exits.front();
    for (unsigned at = 0; at < known.size(); ++at) {
      if (facts.at(meeting)[at] == Formula::unknown && meeting->live.needs_slot(at)) return false;
    }
    return true;
  }

 private:
  Facts<SlotFormulas> follow_while(std::span<const Node* const> firsts,
                                   const SlotFormulas& at_first, auto may_pass) {
    return follow(graph_, firsts, at_first, [&](const Node* node, SlotFormulas& slots) {
      if (!may_pass(node, slots)) return false;
      formulas_.apply(*node, slots);
      return true;
    });
  }

  FlowGraph& graph_;
  NodeTest is_allowed_;
  Formulas formulas_;

 public:
  const SlotFormulas anything = formulas_.at_first();
};

}  // namespace

Area area_asleep_from(FlowGraph& graph, const Node* entry) {
  Bystander bystander(graph, &Node::is_private);
  return bystander.walk({&entry, 1}, bystander.anything).area;
}

std::vector<const Node*> branches_that_matter(FlowGraph& graph, const Area& area) {
  Bystander bystander(graph, is_among(area.inside));
  const Facts<SlotFormulas> known = bystander.known_from(area.inside.front());
  std::vector<const Node*> found;
  for (const Node* node : area.inside) {
    if (node->tests_exec() && !bystander.ends_alike(node, known.at(node))) found.push_back(node);
  }
  return found;
}

}  // namespace wavekiln::emu::jit
