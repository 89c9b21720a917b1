#include "observe/timing/grid_plan.h"

#include <algorithm>

namespace wavekiln::timing {

GridPlan::GridPlan(const GridShape& grid, const CardTiming& card)
    : shape(grid),
      groups_per_unit(divide_up(grid.groups, card.compute_units())),
      active_units(static_cast<double>(grid.groups) / static_cast<double>(groups_per_unit)),
      resident_groups(std::max(4 * grid.by_registers.waves / grid.waves_per_group, 1U)),
      occupancy_limit(grid.by_registers.limit) {
  const std::uint64_t lds = card.processor().shared_lds_bytes();
  if (grid.lds_bytes * resident_groups > lds) {
    resident_groups = std::max<std::uint64_t>(lds / grid.lds_bytes, 1);
    occupancy_limit = "lds";
  }

  // One in the middle of those that get the most, since the edges of a grid are seldom typical.
  const unsigned units = card.compute_units();
  const std::uint64_t unit = (grid.groups - (groups_per_unit - 1) * units) / 2;
  const auto take_turns = [&](std::uint64_t first, std::uint64_t count) {
    for (std::uint64_t turn = first; turn < first + count; ++turn)
      sampled.push_back(turn * units + unit);
  };
  if (groups_per_unit <= std::uint64_t{2} * resident_groups) {
    take_turns(0, groups_per_unit);
  } else {
    take_turns(groups_per_unit / 4 - resident_groups / 2, resident_groups);
    take_turns(3 * groups_per_unit / 4 - resident_groups / 2, resident_groups);
  }

  const unsigned dies = card.card().dies;
  for (std::size_t index = 0; index < resident_groups && index < sampled.size(); ++index) {
    for (unsigned other = unit % dies; other < units; other += dies) {
      if (const std::uint64_t group = sampled[index] - unit + other; group < grid.groups)
        neighbours.push_back({group, other / dies});
    }
  }
}

}  // namespace wavekiln::timing
