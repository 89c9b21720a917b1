#pragma once

#include <algorithm>
#include <functional>
#include <span>

#include "emu/interpreter/register_file.h"
#include "emu/interpreter/turn.h"
#include "emu/interpreter/wave_memory.h"

namespace wavekiln::emu {

class BlockSource;
class ClusterBarrier;
class GlobalWaveSync;
struct MatrixUnit;
struct NamedBarrier;
struct ObservedWave;
struct NarrowGroup;

// Says whether it has freed memory. It may throw a Fault.
using InterruptHandler = std::function<bool()>;

struct LaunchProgress {
  u64 group;  // The number of a wave's own.
  u64 group_count;
};

// What is the same for all the waves of a workgroup.
struct SharedByWaves {
  const Processor* processor;
  BlockSource* blocks;
  MatrixUnit* matrix_unit;
  std::span<Wave> group;
  const InterruptHandler* interrupt_host;
  GlobalWaveSync* global_sync;  // Null unless the launch is cooperative.
  NamedBarrier* named_barriers;
  ClusterBarrier* cluster_barrier;  // Null unless the launch has clusters.
  const LaunchProgress* progress;
  bool stops_at_traps;

  // As on a card, a barrier does not wait for waves that have ended.
  [[nodiscard]] u32 completed_barriers() const;
};

// All zeros is a valid one, so it can live in fresh pages that nothing has touched.
struct Wave : RegisterFile {
  Access access;
  WaveMemory memory;
  Turn turn;
  SharedByWaves shared;
  // Copies staged rows to those from `to`, in the active lanes.
  void (*merge)(Wave&, Row to, unsigned row_count);
  ObservedWave* observed;     // An observer's own state, of a type that it defines.
  NarrowGroup* narrow_group;  // The one that the JIT's code for a region is to run.
  u8 number;                  // Within its workgroup.
  u8 uncounted_runs;          // Of segments that the JIT waits to see get hot.
};

inline u32 SharedByWaves::completed_barriers() const {
  u32 completed = UINT32_MAX;
  for (const Wave& wave : group) {
    if (wave.turn.state != Turn::State::finished)
      completed = std::min(completed, wave.turn.barriers_signalled);
  }
  return completed;
}

}  // namespace wavekiln::emu
