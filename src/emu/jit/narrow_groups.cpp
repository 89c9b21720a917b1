#include "emu/jit/narrow_groups.h"

#include "emu/jit/packed_rows.h"

namespace wavekiln::emu::jit {
namespace {

constexpr unsigned size = NarrowGroup::size;

[[WAVEKILN_AVX2]] LaneMask first_of(LaneMask lanes, unsigned count) {
  return _pdep_u64(first_lanes(count), lanes);
}

template <unsigned Width>
struct BundleResults {
  LaneMask lanes;
  std::array<PackedRow<Width>, most_packed_rows> rows;
};

struct GroupResults {
  LaneMask lanes;
  std::array<u32, slot::first_lanes> slots;
};

// The first group's slots are right, but for the other groups' bits of masks.
void merge_slots(Wave& wave, std::span<const u16> slots, std::span<const GroupResults> groups) {
  for (std::size_t index = 0; const u16 slot : slots) {
    u32 value = groups.front().slots[index];
    for (const GroupResults& group : groups.subspan(1)) {
      const u32 own = group.lanes >> (wave.is_wave32 ? 0 : slot % 2 * 32);
      value = (value & ~own) | (group.slots[index] & own);
    }
    wave.slots[slot] = value;
    ++index;
  }
}

template <HostSimd Simd>
[[gnu::always_inline]] inline GroupsRun run_on(Wave& wave, const Step& step,
                                               const RegionOutline& outline, Handler code) {
  constexpr unsigned width = vector_lanes_of(Simd);
  std::array<PackedRow<width>, most_packed_rows + 1> inputs;
  std::array<BundleResults<width>, row_lanes / width> bundles;
  std::array<GroupResults, row_lanes / size> groups;
  std::size_t count = 0;
  GroupsRun run;
  for (LaneMask rest = wave.exec(); rest != 0; rest ^= groups[count++].lanes) {
    BundleResults<width>& bundle = bundles[count * size / width];
    const std::size_t place = count * size % width;
    if (place == 0) {
      bundle.lanes = first_of(rest, width);
      pack(wave, bundle.lanes, outline.rows_in, inputs.data());
    }
    GroupResults& group = groups[count];
    group.lanes = first_of(rest, size);
    NarrowGroup running{group.lanes, &inputs[0][place], &bundle.rows[0][place], group.slots.data()};
    wave.narrow_group = &running;
    code(wave, &step);
    wave.narrow_group = nullptr;
    // Only a race on what they load can lead the groups to different exits.
    run.exit = count == 0 || running.exit == run.exit ? running.exit : NarrowGroup::gave_up;
    if (run.exit == NarrowGroup::gave_up) return run;
    run.passes += 1 + running.rounds;
    run.passes_of_whole_wave =
        std::max(run.passes_of_whole_wave, (1 + running.rounds) * wave.lane_count() / size);
  }

  for (const auto& bundle : std::span(bundles).first(divide_up(count * size, width)))
    unpack(wave, bundle.lanes, outline.rows_out, bundle.rows.data());
  merge_slots(wave, outline.slots_out, std::span(groups).first(count));
  return run;
}

[[WAVEKILN_AVX2]] GroupsRun run_on_avx2(Wave& wave, const Step& step, const RegionOutline& outline,
                                        Handler code) {
  return run_on<HostSimd::avx2>(wave, step, outline, code);
}

[[WAVEKILN_AVX512]] GroupsRun run_on_avx512(Wave& wave, const Step& step,
                                            const RegionOutline& outline, Handler code) {
  return run_on<HostSimd::avx512>(wave, step, outline, code);
}

}  // namespace

GroupsRun run_in_groups(Wave& wave, const Step& step, const RegionOutline& outline, Handler code) {
  const bool is_wide = outline.packed_lanes == vector_lanes_of(HostSimd::avx512);
  return (is_wide ? run_on_avx512 : run_on_avx2)(wave, step, outline, code);
}

}  // namespace wavekiln::emu::jit
