// Runs the workgroups of one launch. Host threads take them in order, a few at a time, and normally
// run each to its end. When a thread's groups seem to be waiting for others, it starts more beside
// them, as a card with free compute units would.
#pragma once

#include <atomic>
#include <mutex>

#include "emu/dispatch/workgroup.h"

namespace wavekiln::emu {

// Why Dispatch::run has returned.
struct Stop {
  enum class Reason : u8 { finished, interrupted, trapped, faulted };

  Reason reason = Reason::finished;
  std::optional<Diagnostic> fault{};
  // The wave that trapped, whose registers may be read and changed until the next run.
  Wave* wave = nullptr;
  GroupId group{};
};

class Dispatch {
 public:
  Dispatch(Machine& machine, const Launch& launch);

  // Goes on from where it last stopped, with every wave as it was. A fault is final.
  Stop run();

  // From any thread: makes the present run return soon, or else the next.
  void interrupt() { stop({Stop::Reason::interrupted}); }

 private:
  class Worker;
  using Groups = std::vector<std::unique_ptr<Workgroup>>;

  struct Range {
    u64 next = 0;
    u64 end = 0;
  };

  void stop(Stop why);
  Range claim_groups();
  // A thread that stops leaves what it had begun or claimed for the next run.
  void park(Groups groups, Range claimed);
  std::unique_ptr<Workgroup> take_parked();

  Machine& machine_;
  const Launch& launch_;
  u64 groups_per_claim_;
  std::vector<ClusterBarrier> clusters_;
  std::atomic<bool> is_stopping_ = false;
  bool is_resumed_ = false;
  Wave* trapped_ = nullptr;

  std::mutex mutex_;
  Stop stop_;
  Groups parked_groups_;
  std::vector<Range> parked_ranges_;

  alignas(64) std::atomic<u64> next_group_ = 0;  // Apart from what every thread keeps reading.
};

}  // namespace wavekiln::emu
