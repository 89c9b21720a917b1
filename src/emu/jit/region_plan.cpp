#include "emu/jit/region_plan.h"

#include <algorithm>
#include <set>

#include "emu/jit/bystander.h"
#include "emu/jit/mask_uses.h"

namespace wavekiln::emu::jit {
namespace {

// Compiling takes more than linear time.
constexpr std::size_t most_nodes = 1500;

struct SoundArea {
  Area area;
  MaskUses uses;
};

// Leaving a node out may spoil a branch that skips it, so this goes on until all is well.
std::optional<SoundArea> sound_area_from(FlowGraph& graph, const Node* entry) {
  Area area = area_asleep_from(graph, entry);
  std::vector<const Node*> left_out(area.inside.begin() + std::min(area.inside.size(), most_nodes),
                                    area.inside.end());
  while (true) {
    std::erase_if(area.inside, is_among(left_out));
    area = area_from(graph, {&entry, 1}, is_among(area.inside));
    if (area.inside.empty()) return std::nullopt;
    MaskUses uses = find_mask_uses(graph, area);
    left_out = uses.across_lanes.empty() ? branches_that_matter(graph, area) : uses.across_lanes;
    if (left_out.empty()) return SoundArea{std::move(area), std::move(uses)};
  }
}

void add_rows(std::set<Row>& rows, Place place) {
  for (unsigned row = place.first; place.is_vgpr() && row < place.end(); ++row) rows.insert(row);
}

class Planner {
 public:
  Planner(FlowGraph& graph, Area area) : graph_(graph), plan_{std::move(area)} {}

  RegionPlan run(const MaskUses& uses) && {
    cut(uses);
    for (const Node* exit : plan_.area.exits) numbers_.emplace(exit, numbers_.size());
    for (auto last = lasts_.begin(); Segment& segment : plan_.segments) finish(segment, *last++);
    find_registers();
    return std::move(plan_);
  }

 private:
  void cut(const MaskUses& uses) {
    const Area& area = plan_.area;
    std::unordered_map<const Node*, unsigned> ways_into{{plan_.entry(), 1}};
    for (const Node* node : area.inside) {
      const auto [if_zero, if_set] = graph_.after(node);
      ++ways_into[if_zero];
      ways_into[if_set] += if_set != if_zero ? 1 : 0;
    }
    Dependences dependences;
    for (const Node* node : area.inside) {
      std::vector<Fused> operations;
      for (const Fused& fused : node->operations)
        operations.emplace_back(fused).operation.gate = uses.gates.at(&fused);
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
  }

  void find_registers() {
    std::set<Row> rows_used;
    std::set<Row> rows_written;
    Registers written;  // It has no room for all the rows.
    for (const Segment& segment : plan_.segments) {
      for (const Operation& operation : segment.operations) {
        operation.for_each_read([&](Place place) { add_rows(rows_used, place); });
        operation.for_each_write([&](Place place) {
          add_rows(rows_used, place);
          add_rows(rows_written, place);
          written.add(place);
        });
      }
    }
    Registers live_after;
    for (const Node* exit : plan_.area.exits) {
      live_after.slots |= exit->live.slots;
      live_after.vgprs |= exit->live.vgprs;
    }
    RegionOutline& outline = plan_.outline;
    std::ranges::copy_if(rows_used, std::back_inserter(outline.rows_in),
                         [&](Row row) { return plan_.entry()->live.has_row(row); });
    std::ranges::copy_if(rows_written, std::back_inserter(outline.rows_out),
                         [&](Row row) { return live_after.has_row(row); });
    for (u16 slot = 0; slot < slot::first_lanes; ++slot) {
      if (written.slots[slot] && live_after.needs_slot(slot)) outline.slots_out.push_back(slot);
    }
  }

  FlowGraph& graph_;
  RegionPlan plan_;
  std::vector<const Node*> lasts_;                // Of each segment.
  std::unordered_map<const Node*, u16> numbers_;  // Of the first in each, and then of the exits.
};

}  // namespace

std::optional<RegionPlan> plan_region(FlowGraph& graph, const Node* entry) {
  std::optional<SoundArea> sound = sound_area_from(graph, entry);
  // The interpreter says which instruction has led to where there is no code.
  if (!sound || !std::ranges::all_of(sound->area.exits, &Node::has_code)) return std::nullopt;
  RegionPlan plan = Planner(graph, std::move(sound->area)).run(sound->uses);
  if (std::max(plan.outline.rows_in.size(), plan.outline.rows_out.size()) > most_packed_rows)
    return std::nullopt;
  return plan;
}

}  // namespace wavekiln::emu::jit
