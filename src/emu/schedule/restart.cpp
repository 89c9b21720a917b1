#include "emu/schedule/restart.h"

namespace wavekiln::emu {
namespace {

struct Request {
  std::span<Wave> waves;
  const GroupId& id;
  VgprSet dirty;
};

[[gnu::always_inline]] inline void reset_sgprs(Wave& wave, const GroupId& id) {
  const WaveStart& start = wave.start;
  __builtin_memcpy_inline(wave.slots.data(), start.slots.data(), sizeof start.slots);
  wave.set<u32>(slot::scc, 0);
  wave.set(slot::hidden_flat_scratch, start.flat_scratch);
  if (start.has_ids_in_ttmps) {
    // LLVM does not mask the y id in a kernel that has not asked for the z id.
    const bool wants_z = start.group_id_slots[2] != slot::discard;
    wave.set<u32>(slot::first_ttmp + 7, id[1] | (wants_z ? id[2] << 16 : 0));
    wave.set<u32>(slot::first_ttmp + 9, id[0]);
  } else {
    for (unsigned axis = 0; axis < 3; ++axis) wave.set(start.group_id_slots[axis], id[axis]);
  }
}

[[gnu::always_inline]] inline void reset_vgprs(Wave& wave, VgprSet dirty) {
  const WaveStart& start = wave.start;
  Lanes* vgprs = &wave.rows[row::first_vgpr];
  const auto reset = [&](unsigned number) __attribute__((always_inline)) {
    if (number < start.given_rows) {
      __builtin_memcpy_inline(&vgprs[number], &start.vgprs[number], sizeof(Lanes));
    } else {
      __builtin_memset_inline(&vgprs[number], 0, sizeof(Lanes));
    }
  };
  for_each_lane_in(dirty & first_lanes(std::min(start.rows, followed_vgprs)), reset);
  for (unsigned number = followed_vgprs; number < start.rows; ++number) reset(number);
  wave.set(first_lane_slot(row::first_vgpr), start.vgprs[0][0]);
}

// It is a step so that it has the host's widest stores, which for a short kernel matters.
struct Restart {
  static void run(auto /*batch*/, Wave& /*first*/, const Step& step) {
    const auto& [waves, id, dirty] = step.kept<Request>();
    for (Wave& wave : waves) {
      reset_sgprs(wave, id);
      reset_vgprs(wave, dirty);
      wave.mode = wave.start.mode;
      wave.barriers_signalled = wave.barriers_awaited = 0;
      wave.lds_use = LdsUse::none;
      wave.resume_at = wave.start.entry;
      wave.state = Wave::State::ready;
    }
  }
};

}  // namespace

void restart(std::span<Wave> waves, const GroupId& id, VgprSet dirty, HostSimd simd) {
  const Request request{waves, id, dirty};
  run_alone(waves.front(),
            {.run = for_host(vectorised<Restart>, simd), .scalar = {{{}, {address_of(&request)}}}});
}

}  // namespace wavekiln::emu
