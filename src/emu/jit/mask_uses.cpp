#include "emu/jit/mask_uses.h"

#include <algorithm>

#include "emu/jit/mask_logic.h"
#include "emu/jit/slot_facts.h"

namespace wavekiln::emu::jit {
namespace {

// How much of a group's slot is as in the whole wave.
enum class Match : u8 {
  whole,
  gated,  // Its own lanes, and whether there are any.
  own_lanes,
  nothing,
};

Match common_to(Match a, Match b) { return std::max({a, b, Match::own_lanes}); }

using SlotMatches = SlotFacts<Match>;

// Each function says whether a group would get what the wave does.
class UseFinder {
 public:
  UseFinder(FlowGraph& graph, const Area& area)
      : graph_(graph), exec_(graph.exec()), is_inside_(is_among(area.inside)) {}

  Facts<SlotMatches> matches_from(const Node* entry) {
    SlotMatches at_first{};
    at_first.fill(exec_, Match::own_lanes);
    return follow(graph_, {&entry, 1}, at_first, [&](const Node* node, SlotMatches& matches) {
      if (is_inside_(node)) apply(node, matches);
      return is_inside_(node);
    });
  }

  bool apply(const Node* node, SlotMatches& matches) {
    bool is_right = node->tests_exec() || matches.are_all(node->tested, Match::whole) ||
                    matches.are_all(node->tested, Match::gated);
    for (const Fused& fused : node->operations) {
      const std::optional<MaskLogic> logic = mask_logic_of(fused);
      const u8 gate = logic ? gate_in(node, *logic, matches) : 0;
      gates[&fused] = gate;
      if (logic && gate != 0) {
        matches.fill(logic->result, Match::gated);
        matches[slot::scc] = Match::whole;
      } else {
        is_right &= logic ? apply(*logic, matches) : apply(fused.operation, matches);
      }
    }
    // The groups' masks can be put together again at an exit, but not their SCCs.
    return is_right && std::ranges::all_of(graph_.after(node), [&](const Node* next) {
             return is_inside_(next) || matches[slot::scc] == Match::whole ||
                    !next->live.has_slot(slot::scc);
           });
  }

  std::unordered_map<const Fused*, u8> gates;

 private:
  bool apply(const MaskLogic& logic, SlotMatches& matches) const {
    bool is_right = logic.table || matches[slot::scc] == Match::whole;
    std::vector<Match> dwords(logic.result.count, Match::whole);
    for (const auto& [constant, place, padding] : logic.operands) {
      for (unsigned index = 0; index < std::min(place.count, logic.result.count); ++index) {
        if (matches[place.first + index] == Match::whole) continue;
        is_right &= has_own_lanes(place.first + index, logic.result.first + index, matches);
        dwords[index] = Match::own_lanes;
      }
    }
    std::ranges::copy(dwords, matches.begin() + logic.result.first);
    if (logic.sets_scc)
      matches[slot::scc] =
          matches.are_all(logic.result, Match::whole) ? Match::whole : Match::nothing;
    return is_right;
  }

  bool apply(Operation operation, SlotMatches& matches) const {
    const bool is_per_lane = operation.works_on_rows();
    bool is_right = true;
    if (is_per_lane) {
      const Place flags = std::exchange(operation.flag_in, {});
      for (unsigned index = 0; index < flags.count; ++index)
        is_right &= has_own_lanes(flags.first + index, index, matches);
      is_right &= operation.flag_out.first % exec_.count == 0;
    }
    operation.for_each_read([&](Place place) { is_right &= matches.are_all(place, Match::whole); });
    matches.fill(operation.dst, Match::whole);
    matches.fill(operation.flag_out, is_per_lane ? Match::own_lanes : Match::whole);
    return is_right;
  }

  // In a wave of 64, the even slots are for the first 32 lanes, and the odd ones for the others.
  [[nodiscard]] bool has_own_lanes(unsigned from, unsigned to, const SlotMatches& matches) const {
    return matches[from] != Match::nothing && from % exec_.count == to % exec_.count;
  }

  u8 gate_in(const Node* node, const MaskLogic& logic, const SlotMatches& matches) {
    const bool has_exec_first = logic.operands[0].place == exec_;
    const TruthTable of_exec = has_exec_first ? first_bit : second_bit;
    const bool is_within_exec = logic.table && (*logic.table & ~of_exec) == 0;
    const bool is_gate =
        is_within_exec && logic.sets_scc && logic.result.count == exec_.count &&
        logic.operands[has_exec_first ? 0 : 1].place == exec_ &&
        matches.are_all(logic.operands[has_exec_first ? 1 : 0].place, Match::whole);
    return is_gate && is_tested_after(node, logic.result) ? 1 + has_exec_first : 0;
  }

  bool is_tested_after(const Node* node, Place result) {
    constexpr unsigned farthest = 64;
    node = graph_.after(node)[0];
    if (node->live.has_slot(slot::scc)) return true;
    for (unsigned distance = 0; distance < farthest && is_inside_(node) && !node->tested;
         ++distance)
      node = graph_.after(node)[0];
    return node->tested == result && !node->tests_exec();
  }

  FlowGraph& graph_;
  Place exec_;
  NodeTest is_inside_;
};

}  // namespace

MaskUses find_mask_uses(FlowGraph& graph, const Area& area) {
  UseFinder finder(graph, area);
  Facts<SlotMatches> before = finder.matches_from(area.inside.front());
  MaskUses uses;
  for (const Node* node : area.inside) {
    if (!finder.apply(node, before.at(node))) uses.across_lanes.push_back(node);
  }
  uses.gates = std::move(finder.gates);
  return uses;
}

}  // namespace wavekiln::emu::jit
