// A *chain* is a run of a block's segments that follow each other, with the branches between them.
// It is what the JIT compiles at a time, and its code becomes the handler of its first step.
//
// Each segment goes through these stages, and each stage is a handler for that step too:
//
//   idle ─▶ observed ─▶ waiting ─▶ compiled ◀─▶ audited
//              ▲           ▲───────────────────────┘
//              └─▶ narrow
//
// - Once waves have come to the block a few times, its segments are *observed*, for a Forecast.
// - One that has run often enough heads a chain, and *waits* for its code. See Commission.
//   The others in the chain are idle meanwhile. Later they are observed again, though waves get
//   there only after code has given up.
// - If code gives up often, an *audit* counts how often. The chain may then be made again, with
//   more caution.
// - A segment at the entry of a Region runs that instead, for as long as it works well.
#pragma once

#include <mutex>

#include "emu/jit/regions.h"

namespace wavekiln::emu::jit {

class Chains {
 public:
  Chains(Regions& regions, unsigned lane_count, std::vector<Segment> segments);
  Chains(const Chains&) = delete;
  Chains& operator=(const Chains&) = delete;
  ~Chains();

  // It begins the block's first segment, and its data is the block's Chains.
  static const Primitive& watch;

 private:
  struct Link;
  enum class Stage : u8;
  enum class Failure : u8;

  // The handlers.
  static const Step* count_waves(Wave& wave, const Step& step);
  static void observe(Wave& wave, const Step* step);
  static void wait(Wave& wave, const Step* step);
  static void audit(Wave& wave, const Step* step);
  static void go_narrow(Wave& wave, const Step* step);
  template <bool IsAbandoned>
  static void take_over(Wave& wave, const Step* step);

  // These take the lock.
  void start_observing(const Step& first);
  void take_sample(Link& link, const Wave& wave, bool is_last);
  void follow_up(Link& head);
  void start_audits(Link& link);
  void end_audit(Link& head);
  void do_without_region(Link& link);
  bool try_with_caution(Link& link, Failure failure);

  void learn_liveness(const Wave& wave);
  [[nodiscard]] Region* region_at(const Link& link) const;
  static void enter(Link& link, Stage stage);
  [[nodiscard]] std::span<Link> chain_from(Link& head);
  [[nodiscard]] std::size_t length_from(const Link& head) const;
  void plan(Link& head);
  void settle(Link& head, Stage stage);

  Regions& regions_;
  Compiler& compiler_;
  u8 lane_count_;
  std::vector<Segment> segments_;
  std::atomic<i32> waves_left_;  // Until it observes.
  std::mutex mutex_;
  bool knows_liveness_ = false;
  bool may_have_regions_ = false;
  std::vector<Link> links_;  // For each segment, once they are observed.
};

}  // namespace wavekiln::emu::jit
