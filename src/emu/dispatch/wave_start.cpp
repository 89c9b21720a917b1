#include "emu/dispatch/wave_start.h"

#include "emu/memory/aperture.h"
#include "emu/memory/buffer_resource.h"

namespace wavekiln::emu {
namespace {

// Values follow one another, with no gap for those that are not wanted.
struct SgprFiller {
  Wave& wave;
  unsigned next;

  void operator()(bool is_wanted, auto value) {
    if (is_wanted) wave.set(std::exchange(next, next + sizeof value / 4), value);
  }
};

void give_user_sgprs(Wave& wave, const Launch& launch) {
  const KernelDescriptor& descriptor = launch.kernel().descriptor;
  const Processor& processor = *wave.shared.processor;
  const u64 scratch_base = wave.shared.group.front().memory.scratch.base;
  const u64 scratch_bytes = launch.scratch_bytes_per_lane();
  const Region arguments = launch.arguments();

  SgprFiller give{wave, 0};
  using enum UserSgpr;
  give(descriptor.wants(private_segment_buffer),
       BufferResource::for_scratch(scratch_base, processor, wave.lane_count()));
  give(descriptor.wants(dispatch_pointer), launch.packet_address());
  give(descriptor.wants(queue_pointer), launch.queue().base);
  give(descriptor.wants(kernarg_pointer), arguments.base);
  give(descriptor.wants(dispatch_id), u64{0});
  give(descriptor.wants(flat_scratch_init),
       processor.has_scratch_offset() ? scratch_bytes << 32 : scratch_base);
  give(descriptor.wants(private_segment_size), static_cast<u32>(scratch_bytes));

  for (unsigned dword = 0; dword < descriptor.preloaded_count(); ++dword) {
    const u64 address = arguments.base + 4 * (descriptor.first_preloaded() + dword);
    give(true, arguments.holds(address, 4) ? load<u32>(pointer_to(address)) : 0);
  }
}

// The workgroup's id is left as zeros.
void give_system_sgprs(Wave& wave, const Launch& launch) {
  const KernelDescriptor& descriptor = launch.kernel().descriptor;
  const Processor& processor = *wave.shared.processor;

  SgprFiller give{wave, descriptor.user_sgpr_count(processor)};
  if (processor.has_workgroup_ids_in_ttmps()) {
    wave.set<u32>(slot::first_ttmp + 8, u32{wave.number} << 25);
  } else {
    for (unsigned axis = 0; axis < 3; ++axis) give(descriptor.wants_workgroup_id(axis), u32{0});
  }
  const u32 place =
      u32{wave.number == 0} << 31 | (processor.is_rdna() ? u32{wave.number} << 20 : 0);
  give(descriptor.wants_workgroup_info(), place | static_cast<u32>(wave.shared.group.size()));
  if (processor.has_architected_scratch()) {
    wave.set(flat_scratch_slot(processor), wave.memory.scratch.base);
  } else {
    give(descriptor.wants_scratch_offset(),
         static_cast<u32>(wave.number * launch.scratch_bytes_per_wave()));
  }
}

[[gnu::always_inline]] inline void put_id_in_ttmps(Wave& wave, const WaveStart& start,
                                                   const GroupId& id) {
  // LLVM does not mask the y id in a kernel that has not asked for the z id.
  const bool wants_z = start.group_id_slots[2] != slot::discard;
  wave.set<u32>(slot::first_ttmp + 7, id[1] | (wants_z ? id[2] << 16 : 0));
  wave.set<u32>(slot::first_ttmp + 9, id[0]);
}

[[gnu::always_inline]] inline void reset_sgprs(Wave& wave, const WaveStart& start,
                                               const GroupId& id, DirtyRegisters dirty) {
  // Copied at once, they would take a string instruction, which is slow to start.
  static_assert(slot::end_of_file == slots_per_line * width<SgprLines>);
  for_each_lane_in(dirty.sgpr_lines, [&](std::size_t line) __attribute__((always_inline)) {
    const std::size_t first = line * slots_per_line;
    __builtin_memcpy_inline(&wave.slots[first], &start.slots[first], slots_per_line * sizeof(u32));
  });
  wave.set<u32>(slot::scc, 0);
  wave.set(slot::hidden_flat_scratch, start.flat_scratch);
  if (start.has_ids_in_ttmps) {
    put_id_in_ttmps(wave, start, id);
  } else {
    for (unsigned axis = 0; axis < 3; ++axis) wave.set(start.group_id_slots[axis], id[axis]);
  }
}

template <unsigned LaneCount>
[[gnu::always_inline]] inline void reset_vgprs(Wave& wave, const WaveStart& start, VgprSet dirty) {
  Lanes* vgprs = &wave.rows[row::first_vgpr];
  const auto reset = [&](unsigned number) __attribute__((always_inline)) {
    if (number < start.given_rows) {
      __builtin_memcpy_inline(&vgprs[number], &start.vgprs[number], LaneCount * sizeof(u32));
    } else {
      __builtin_memset_inline(&vgprs[number], 0, LaneCount * sizeof(u32));
    }
  };
  for_each_lane_in(dirty & first_lanes(std::min(start.rows, followed_vgprs)), reset);
  for (unsigned number = followed_vgprs; number < start.rows; ++number) reset(number);
  wave.set(first_lane_slot(row::first_vgpr), start.vgprs[0][0]);
}

// The host's widest stores matter to a short kernel.
struct RestartWaves {
  static void run(auto /*batch*/, std::span<Wave> waves, const WaveStart* starts, GroupId id,
                  DirtyRegisters dirty) {
    for (Wave& wave : waves) {
      const WaveStart& start = *starts++;
      reset_sgprs(wave, start, id, dirty);
      wave.is_wave32 ? reset_vgprs<32>(wave, start, dirty.followed_vgprs)
                     : reset_vgprs<64>(wave, start, dirty.followed_vgprs);
      wave.mode = start.mode;
      wave.turn = start.turn;
    }
  }
};

}  // namespace

WaveStart start_of(Wave& wave, const Launch& launch, const GroupShape& shape) {
  const Kernel& kernel = launch.kernel();
  const KernelDescriptor& descriptor = kernel.descriptor;

  // A card leaves registers as the last wave had them. Zero makes every run alike.
  std::fill_n(wave.slots.begin(), slot::end_of_file, 0);
  wave.set<u64>(slot::hidden_flat_scratch, 0);
  give_user_sgprs(wave, launch);
  give_system_sgprs(wave, launch);
  wave.set(slot::exec, shape.lanes_of(wave.number));
  wave.set(slot::scratch_address,
           u64{global_scratch_aperture | wave.number} << 32 | global_scratch_start);

  WaveStart start{.vgprs = shape.ids_of(wave.number),
                  .flat_scratch = wave.get<u64>(slot::hidden_flat_scratch),
                  .mode = kernel.mode(),
                  .given_rows = descriptor.given_vgprs(kernel.image.processor()),
                  .rows = kernel.registers.rows(),
                  .has_ids_in_ttmps = kernel.image.processor().has_workgroup_ids_in_ttmps()};
  std::copy_n(wave.slots.begin(), start.slots.size(), start.slots.begin());
  for (unsigned axis = start.given_rows; axis < std::min(descriptor.workitem_id_axes(), 3U);
       ++axis) {
    for (unsigned lane = 0; lane < row_lanes; ++lane)
      start.vgprs[0][lane] |= start.vgprs[axis][lane] << 10 * axis;
  }
  for (unsigned axis = 0, next = descriptor.user_sgpr_count(kernel.image.processor()); axis < 3;
       ++axis)
    start.group_id_slots[axis] = descriptor.wants_workgroup_id(axis) ? next++ : slot::discard;

  const Lanes& ids = start.vgprs[0];
  u32 strays = 0;
  for (unsigned lane = 0; lane < wave.lane_count(); ++lane) strays |= ids[lane] ^ (ids[0] + lane);
  start.turn.renew();
  start.turn.resume_at = strays == 0
                             ? kernel.entry_if_ids_count_up
                             : kernel.program->steps_at(kernel.entry_pc, start.mode, nullptr);
  return start;
}

Restart restart_function(HostSimd simd) { return function_for_host<RestartWaves, Restart>(simd); }

void place_in_cluster(std::span<Wave> waves, const WaveStart& start, const GroupId& id,
                      const std::array<u32, 3>& cluster) {
  // Four bits each: the place along each axis, the last place along each, and the last of all.
  u32 place = (cluster[0] * cluster[1] * cluster[2] - 1) << 24;
  GroupId cluster_id{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    place |= (id[axis] % cluster[axis] | (cluster[axis] - 1) << 12) << 4 * axis;
    cluster_id[axis] = id[axis] / cluster[axis];
  }
  for (Wave& wave : waves) {
    wave.set(slot::first_ttmp + 6, place);
    put_id_in_ttmps(wave, start, cluster_id);
  }
}

}  // namespace wavekiln::emu
