#include "emu/jit/narrow_groups.h"

#include <gtest/gtest.h>

#include <random>

namespace wavekiln::emu::jit {
namespace {

constexpr std::array<Row, 3> inputs{row::first_vgpr + 4, row::first_vgpr, row::first_vgpr + 9};
constexpr std::array<Row, 3> outputs{row::first_vgpr, row::first_vgpr + 1, row::first_vgpr + 9};

// In place of a region's code. Each output is an input plus the lane's number.
template <HostSimd Simd>
void add_lane_numbers(Wave& wave, const Step* /*step*/) {
  constexpr std::size_t width = vector_lanes_of(Simd);
  const NarrowGroup& group = *wave.narrow_group;
  for (std::size_t row = 0; row < inputs.size(); ++row) {
    for (std::size_t lane = 0; lane < NarrowGroup::size; ++lane) {
      group.rows_out[row * width + lane] =
          group.rows_in[row * width + lane] + group.rows_in[inputs.size() * width + lane];
    }
  }
}

// Dense or sparse, within any run of lanes.
LaneMask any_lanes(std::mt19937_64& random, unsigned lane_count) {
  const unsigned first = random() % lane_count;
  LaneMask lanes = first_lanes(1 + random() % lane_count) << first & first_lanes(lane_count);
  for (unsigned halvings = random() % 4; halvings > 0; --halvings) lanes &= random();
  return lanes | LaneMask{1} << first;
}

template <HostSimd Simd>
void expect_only_active_lanes_to_change() {
  if (choose_host_simd().value() < Simd) GTEST_SKIP() << "The host lacks those instructions.";
  RegionOutline outline;
  outline.rows_in.assign(inputs.begin(), inputs.end());
  outline.rows_out.assign(outputs.begin(), outputs.end());
  outline.packed_lanes = vector_lanes_of(Simd);
  const auto wave = std::make_unique<Wave>();
  std::mt19937_64 random(1);
  for (int round = 0; round < 2000; ++round) {
    wave->is_wave32 = round % 2 == 0;
    const LaneMask active = any_lanes(random, wave->lane_count());
    wave->set(slot::wave_lanes, first_lanes(wave->lane_count()));
    wave->set_mask(slot::exec, active);
    std::array<Lanes, outputs.size()> expected;
    for (const Row row : inputs) std::ranges::generate(wave->rows[row], std::ref(random));
    for (std::size_t row = 0; row < outputs.size(); ++row) {
      expected[row] = wave->rows[outputs[row]];
      for_each_lane_in(active, [&](unsigned lane) {
        expected[row][lane] = wave->rows[inputs[row]][lane] + lane;
      });
    }

    const GroupsRun run = run_in_groups(*wave, {}, outline, add_lane_numbers<Simd>);
    ASSERT_EQ(run.passes, (std::popcount(active) + 7) / 8);
    for (std::size_t row = 0; row < outputs.size(); ++row)
      ASSERT_TRUE(wave->rows[outputs[row]] == expected[row]) << std::hex << active;
  }
}

TEST(NarrowGroups, ChangeOnlyTheActiveLanesWithAvx2) {
  expect_only_active_lanes_to_change<HostSimd::avx2>();
}

TEST(NarrowGroups, ChangeOnlyTheActiveLanesWithAvx512) {
  expect_only_active_lanes_to_change<HostSimd::avx512>();
}

}  // namespace
}  // namespace wavekiln::emu::jit
