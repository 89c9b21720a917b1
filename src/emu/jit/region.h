// A *region* is code with one entry that changes only registers, and in which no lane depends on
// another. Where few lanes are active, it runs in *narrow groups*: eight active lanes at a time go
// through all of it, by their own branches, with their values in the host's registers.
//
// Its code does all of that or nothing. If it gives up, the interpreter starts at the entry.
#pragma once

#include <mutex>
#include <set>

#include "emu/jit/region_audit.h"
#include "emu/jit/region_plan.h"

namespace wavekiln::emu::jit {

class Region {
 public:
  Region(Compiler& compiler, RegionPlan plan);

  // For a wave at the entry, whose step is that of a segment. Gives the step to go on with, or null
  // if the wave has not changed. Thread-safe.
  const Step* run(Wave& wave, const Step& step);

  [[nodiscard]] const RegionPlan& plan() const { return plan_; }
  [[nodiscard]] bool is_ordered() const { return commission_.is_ordered(); }
  [[nodiscard]] bool is_given_up() const { return stage_ == Stage::given_up; }
  // Null until it has been opened.
  [[nodiscard]] Commission* commission() { return stage_ == Stage::open ? &commission_ : nullptr; }

 private:
  enum class Stage : u8 { observed, open, given_up };

  void take_sample(const Wave& wave, const Step& step);
  [[nodiscard]] Request request(u8 lane_count) const;

  Compiler& compiler_;
  const RegionPlan plan_;
  std::vector<Step> exits_;
  Commission commission_;
  std::atomic<Stage> stage_ = Stage::observed;
  RegionAudit audit_;

  std::mutex mutex_;
  u32 samples_ = 0;
  // Those of addresses that the region does not change, and in which the lanes have always agreed.
  std::set<Row> uniform_rows_;
};

}  // namespace wavekiln::emu::jit
