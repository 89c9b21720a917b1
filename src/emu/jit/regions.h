// The regions of one kernel. One is looked for where a segment runs often with a few scattered
// lanes.
#pragma once

#include "emu/jit/forecast.h"
#include "emu/jit/region.h"

namespace wavekiln::emu::jit {

// It is thread-safe.
class Regions {
 public:
  // If there is one, it is shown each new region.
  using Inspector = std::function<void(const Area&)>;

  Regions(Compiler& compiler, BlockSource& blocks, unsigned lane_count, Inspector inspect)
      : compiler_(compiler),
        blocks_(blocks),
        lane_count_(lane_count),
        inspect_(std::move(inspect)) {}

  // Whether code with this liveness may have any. The rest is only for such code.
  bool allow(const Liveness& liveness);

  // Null if chains are expected to do better.
  Region* starting_at(const Segment& segment, const Forecast& forecast);

  // For the code that starts at a segment. If a region around it is waiting for code too, only that
  // one's is ordered, since the other would then no longer run.
  void vote(const Segment& segment, Commission& commission);

  [[nodiscard]] Compiler& compiler() const { return compiler_; }

 private:
  Region* largest_around(const Node* node);
  [[nodiscard]] bool is_worth_compiling(const RegionPlan& plan) const;

  Compiler& compiler_;
  BlockSource& blocks_;
  unsigned lane_count_;
  Inspector inspect_;

  std::mutex mutex_;
  std::unique_ptr<FlowGraph> graph_;
  std::unordered_map<const Node*, std::unique_ptr<Region>> by_entry_;  // Null if there is none.
  std::unordered_multimap<const Node*, Region*> around_;
};

}  // namespace wavekiln::emu::jit
