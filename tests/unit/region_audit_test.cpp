#include "emu/jit/region_audit.h"

#include <gtest/gtest.h>

namespace wavekiln::emu::jit {
namespace {

constexpr unsigned many_runs = 200'000;

// As a region counts them, with a failure after so many successes.
bool is_kept(const GroupsRun& run, unsigned successes_per_failure) {
  RegionAudit audit;
  for (unsigned runs = 1; runs <= many_runs; ++runs) {
    if (runs % runs_per_count == 0 && !audit.count_successes(run)) return false;
    if (runs % successes_per_failure == 0 && !audit.count_failure()) return false;
  }
  return true;
}

TEST(RegionAudit, KeepsARegionWhoseGroupsSaveWork) {
  EXPECT_TRUE(is_kept({.passes = 3, .passes_of_whole_wave = 4}, many_runs));
  EXPECT_FALSE(is_kept({.passes = 7, .passes_of_whole_wave = 8}, many_runs));
}

TEST(RegionAudit, KeepsARegionThatSeldomFails) {
  constexpr GroupsRun thrifty{.passes = 1, .passes_of_whole_wave = 8};
  EXPECT_TRUE(is_kept(thrifty, 20));
  EXPECT_FALSE(is_kept(thrifty, 12));
}

TEST(RegionAudit, EarlierSuccessesDoNotExcuseLaterFailures) {
  RegionAudit audit;
  for (unsigned runs = 0; runs < many_runs; ++runs)
    audit.count_successes({.passes = 1, .passes_of_whole_wave = 8});
  unsigned failures = 0;
  while (failures < many_runs && audit.count_failure()) ++failures;
  EXPECT_LT(failures, 1000);
}

}  // namespace
}  // namespace wavekiln::emu::jit
