// From the replay of one compute unit to the time of a whole launch.
#pragma once

#include "observe/timing/compute_unit.h"

namespace wavekiln::timing {

struct Totals {
  double cycles = 0;         // From the start of the launch to its end.
  double launch_cycles = 0;  // The part of those that goes to starting, and to fetching code.
  double microseconds = 0;   // The clock may fall below the advertised one.
  Busy busy;                 // Of a compute unit that gets the most workgroups.
  // The rest is for the whole grid.
  double operations = 0;
  double cycles_at_peak = 0;  // What the card would take for those at its advertised rate.
  double bytes_touched = 0;
  double bytes_beyond_l2 = 0;
};

// It can be summed over launches.
struct Prediction : Totals {
  std::vector<InstructionUsage> instructions;

  void add(const Prediction& other);
};

// Whether the caches hold what they can of the data, as they do when a launch is repeated.
enum class Caches : bool { cold, warm };

struct LaunchPrediction : Prediction {
  Timeline timeline;
};

LaunchPrediction predict(const CardTiming& card, std::span<const Cost> costs, const GridPlan& plan,
                         const Sample& sample, Caches caches);

}  // namespace wavekiln::timing
