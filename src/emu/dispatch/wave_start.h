// What the hardware puts into a wave's registers before its first instruction: whatever the
// kernel's descriptor asks for, in a fixed order.
#pragma once

#include "emu/dispatch/launch.h"
#include "emu/interpreter/control_flow.h"

namespace wavekiln::emu {

// But for the workgroup's id, it is the same in every workgroup of one shape.
struct WaveStart {
  std::array<Lanes, 3> vgprs;
  std::array<u32, slot::end_of_file> slots;
  u64 flat_scratch;
  Turn turn;
  Mode mode;
  unsigned given_rows;
  unsigned rows;
  std::array<u16, 3> group_id_slots;
  bool has_ids_in_ttmps;
};

// The wave's number, group and memory must be set. Its slots are overwritten.
WaveStart start_of(Wave& wave, const Launch& launch, const GroupShape& shape);

// Puts waves in the state in which they start workgroup `id`.
using Restart = void (*)(std::span<Wave> waves, const WaveStart* starts, const GroupId& id,
                         DirtyRegisters dirty);
Restart restart_function(HostSimd simd);

// Then, in a launch with clusters, they get the id of theirs, and the workgroup's place in it.
void place_in_cluster(std::span<Wave> waves, const WaveStart& start, const GroupId& id,
                      const std::array<u32, 3>& cluster);

}  // namespace wavekiln::emu
