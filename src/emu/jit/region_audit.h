// Keeps count of how a region's code fares, and says when chains would do better. Thread-safe.
#pragma once

#include "emu/jit/commission.h"
#include "emu/jit/narrow_groups.h"

namespace wavekiln::emu::jit {

// Both functions say whether the region is worth keeping.
class RegionAudit {
 public:
  // For one of every `runs_per_count` runs that succeed. A pass takes a group longer than it takes
  // each part of a whole wave, so groups must save some.
  bool count_successes(const GroupsRun& run) {
    count_loosely(successes_, runs_per_count);
    const u64 passes = count_loosely(passes_, run.passes);
    const u64 otherwise = count_loosely(passes_of_whole_waves_, run.passes_of_whole_wave);
    if (otherwise < passes_per_audit) return true;
    passes_ = passes_of_whole_waves_ = 0;
    return 5 * passes <= 4 * otherwise;
  }

  // Chains cope better with whatever makes it fail, since they can be made again with more caution.
  bool count_failure() {
    if (count_loosely(failures_) < failures_per_audit) return true;
    failures_ = 0;
    return successes_.exchange(0) >= least_successes_per_failure * failures_per_audit;
  }

 private:
  static constexpr u32 failures_per_audit = 256;
  static constexpr u32 passes_per_audit = 4096;
  static constexpr u32 least_successes_per_failure = 16;

  std::atomic<u32> successes_ = 0;
  std::atomic<u32> failures_ = 0;
  std::atomic<u32> passes_ = 0;
  std::atomic<u32> passes_of_whole_waves_ = 0;
};

}  // namespace wavekiln::emu::jit
