// Records, while a launch runs, what the timing model wants to see of it.
#pragma once

#include <map>

#include "emu/dispatch/machine.h"
#include "observe/timing/grid_plan.h"
#include "observe/timing/path.h"

namespace wavekiln::observe {

using namespace emu;

struct GroupRecord;

struct WaveRecord {
  GroupRecord* group = nullptr;
  timing::Path path;
  u64 steps = 0;            // With those for which the path had no room.
  bool is_in_path = false;  // Its present instruction is.
  std::vector<Region> buffers;
  unsigned accesses = 0;
  std::vector<u64> first_lines;

  // The last access, and how often it has come again with no other in between. Such a loop may be
  // waiting for another workgroup.
  std::pair<u32, u64> last_instruction_and_address{};
  u64 repeats = 0;
};

class SampleRecorder;

struct GroupRecord {
  SampleRecorder* recorder = nullptr;
  u64 number = 0;
  bool is_sampled = false;  // Else only its first accesses are wanted.
  // Its waves must not go on beyond this many barriers, because one has been stopped there.
  u32 last_barrier = UINT32_MAX;
  std::vector<WaveRecord> waves;
};

class SampleRecorder {
 public:
  // With `only_sample`, waves are stopped as soon as nothing more is wanted of them.
  SampleRecorder(const Launch& launch, const timing::GridPlan& grid, const timing::CardTiming& card,
                 bool only_sample);

  // Puts the probes for one instruction among its micro-ops.
  static void add_probes(Lowered& lowered, Keepsakes& data, u32 index, const timing::Cost& cost);
  void start(const GroupId& id, std::span<Wave> waves);

  // In place of Machine::run, for `runs_only_sample`.
  Result<> run_sample(Machine& machine) const;
  timing::Sample take_sample();

  const timing::GridPlan& plan;
  const unsigned line_bytes;
  const bool runs_only_sample;
  const u64 room_in_path;
  // A sampled wave has waited in vain for a workgroup that does not run.
  std::atomic<bool> is_stuck = false;

 private:
  const Launch& launch_;
  std::map<GroupId, GroupRecord> groups_;
};

}  // namespace wavekiln::observe
