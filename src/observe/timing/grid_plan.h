// How a grid lies on a card, and which of its workgroups the model needs to see. A card deals
// workgroups out in turn, first over its dies and then over their compute units.
#pragma once

#include <vector>

#include "formats/object/occupancy.h"
#include "observe/timing/card_timing.h"

namespace wavekiln::timing {

struct GridShape {
  std::uint64_t groups;
  unsigned waves_per_group;
  std::uint64_t lds_bytes;
  Occupancy by_registers;
};

struct GridPlan {
  GridPlan(const GridShape& grid, const CardTiming& card);

  struct Neighbour {
    std::uint64_t group;
    unsigned unit;  // Within the die.
  };

  GridShape shape;
  std::uint64_t groups_per_unit;  // For those that get the most.
  double active_units;            // On average over the launch.
  unsigned resident_groups;       // The most that one compute unit holds at a time.
  std::string_view occupancy_limit;

  // Workgroups of one compute unit, which are followed to their ends.
  std::vector<std::uint64_t> sampled;
  // Those that run on its die together with the first of them, which are included. Their first
  // accesses tell what the compute units share through L2.
  std::vector<Neighbour> neighbours;
};

}  // namespace wavekiln::timing
