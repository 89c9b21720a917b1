// Finds how far a region reaches from its entry, and cuts it into segments.
#pragma once

#include "emu/jit/flow_graph.h"
#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {

struct RegionPlan {
  Area area;
  std::vector<Segment> segments;  // Each comes before those that it leads to, but in a loop.
  RegionOutline outline;

  [[nodiscard]] const Node* entry() const { return area.inside.front(); }
  [[nodiscard]] std::size_t size() const { return area.inside.size(); }
};

// The largest in which narrow groups are sure to give what the whole wave does.
std::optional<RegionPlan> plan_region(FlowGraph& graph, const Node* entry);

}  // namespace wavekiln::emu::jit
