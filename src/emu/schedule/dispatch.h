// Runs the workgroups of one launch. Host threads take them in order, a few at a time, and normally
// run each to its end. When a thread's groups seem to be waiting for others, it starts more beside
// them, as a card with free compute units would.
#pragma once

#include <atomic>

#include "emu/schedule/workgroup.h"

namespace wavekiln::emu {

class Machine;

class Dispatch {
 public:
  Dispatch(Machine& machine, const Launch& launch);

  // Call from each thread that is to take part.
  void work();
  // The first fault, once every work() has returned.
  [[nodiscard]] Result<> result() const { return result_; }

 private:
  class Worker;

  struct Range {
    u64 next = 0;
    u64 end = 0;
  };

  Range claim_groups();

  Machine& machine_;
  const Launch& launch_;
  u64 groups_per_claim_;
  std::atomic<bool> has_failed_ = false;
  Result<> result_;
  alignas(64) std::atomic<u64> next_group_ = 0;  // Apart from what every thread keeps reading.
};

}  // namespace wavekiln::emu
