#include "emu/jit/region_plan.h"

#include <algorithm>
#include <set>

#include "emu/jit/bystander.h"
#include "emu/jit/mask_uses.h"

namespace wavekiln::emu::jit {
namespace {

// Compiling so many takes about a second.
constexpr std::size_t most_nodes = 1500;

// Leaving a node out may spoil a branch that skips it, so this goes on until all is well.
Area sound_area_from(FlowGraph& graph, const Node* entry) {
  Area area = area_asleep_from(graph, entry);
  std::vector<const Node*> left_out(area.inside.begin() + std::min(area.inside.size(), most_nodes),
                                    area.inside.end());
  do {
    std::erase_if(area.inside, is_among(left_out));
    area = area_from(graph, {&entry, 1}, is_among(area.inside));
    if (area.inside.empty()) break;
    left_out = find_mask_uses(graph, area).across_lanes;
    if (left_out.empty()) left_out = branches_that_matter(graph, area);
  } while (!left_out.empty());
  return area;
}

class Planner {
 public:
  Planner(FlowGraph& graph, Area area) : graph_(graph), plan_{std::move(area)} {}

  RegionPlan run() && {
    cut();
    for (const Node* exit : plan_.area.exits) numbers_.emplace(exit, numbers_.size());
    for (auto last = lasts_.begin(); Segment& segment : plan_.segments) finish(segment, *last++);
    find_registers();
    return std::move(plan_);
  }

 private:
  void cut() {
    const Area& area = plan_.area;
    std::unordered_map<const Node*, unsigned> ways_into{{area.inside.front(), 1}};
    for (const Node* node : area.inside) {
      const auto [if_zero, if_set] = graph_.after(node);
      ++ways_into[if_zero];
      ways_into[if_set] += if_set != if_zero ? 1 : 0;
    }
    MaskUses uses = find_mask_uses(graph_, area);
    Dependences dependences;
    for (const Node* node : area.inside) {
      std::vector<Fused> operations;
      for (const Fused& fused : node->operations)
        operations.emplace_back(fused).operation.gate = uses.gates[&fused];
      const bool follows_on = !lasts_.empty() && !lasts_.back()->tested &&
                              graph_.after(lasts_.back())[0] == node && ways_into[node] == 1;
      if (!follows_on || !plan_.segments.back().extend(operations, dependences)) {
        numbers_.emplace(node, numbers_.size());
        plan_.segments.push_back({.address = node->address});
        plan_.segments.back().extend(operations, dependences = {});
        lasts_.emplace_back();
      }
      plan_.segments.back().outline.step_count += node->step_count;
      lasts_.back() = node;
    }
  }

  void finish(Segment& segment, const Node* last) {
    const auto [if_zero, if_set] = graph_.after(last);
    plan_.outline.ways.push_back({numbers_.at(if_zero), numbers_.at(if_set)});
    segment.outline.tested = last->tested;
    segment.end = {last->tested ? last->address : if_zero->address};
    segment.prepare(graph_.liveness());
    segment.overwritten_inputs.clear();
  }

  void find_registers() {
    std::set<u16> rows_used;
    std::set<u16> rows_written;
    std::set<u16> slots_written;
    const auto add = [](std::set<u16>& set, Place place, bool is_wanted) {
      for (unsigned at = place.first; is_wanted && at < place.end(); ++at) set.insert(at);
    };
    for (const Segment& segment : plan_.segments) {
      for (const Operation& operation : segment.operations) {
        operation.for_each_read([&](Place place) { add(rows_used, place, place.is_vgpr()); });
        for (const Place place : {operation.dst, operation.flag_out}) {
          add(rows_used, place, place.is_vgpr());
          add(rows_written, place, place.is_vgpr());
          add(slots_written, place, place.file == Place::File::slots);
        }
      }
    }
    Registers live_after;
    for (const Node* exit : plan_.area.exits) {
      live_after.slots |= exit->live.slots;
      live_after.vgprs |= exit->live.vgprs;
    }
    const Registers& live_before = plan_.area.inside.front()->live;
    RegionOutline& outline = plan_.outline;
    std::ranges::copy_if(rows_used, std::back_inserter(outline.rows_in),
                         [&](Row row) { return live_before.has_row(row); });
    std::ranges::copy_if(rows_written, std::back_inserter(outline.rows_out),
                         [&](Row row) { return live_after.has_row(row); });
    std::ranges::copy_if(slots_written, std::back_inserter(outline.slots_out),
                         [&](u16 slot) { return live_after.needs_slot(slot); });
  }

  FlowGraph& graph_;
  RegionPlan plan_;
  std::vector<const Node*> lasts_;                // Of each segment.
  std::unordered_map<const Node*, u16> numbers_;  // Of the first in each, and then of the exits.
};

}  // namespace

std::optional<RegionPlan> plan_region(FlowGraph& graph, const Node* entry) {
  Area area = sound_area_from(graph, entry);
  // The interpreter says which instruction has led to where there is no code.
  if (area.inside.empty() || !std::ranges::all_of(area.exits, &Node::has_code)) return std::nullopt;
  RegionPlan plan = Planner(graph, std::move(area)).run();
  if (std::max(plan.outline.rows_in.size(), plan.outline.rows_out.size()) > most_packed_rows)
    return std::nullopt;
  return plan;
}

}  // namespace wavekiln::emu::jit
