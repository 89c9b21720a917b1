// The checkers' side of a process that `run`, `launch` or `compare` has asked to observe.
#pragma once

#include "checkers/allocations.h"
#include "checkers/options.h"
#include "checkers/recorder.h"
#include "checkers/trace.h"
#include "emu/machine.h"

namespace wavekiln::checkers {

class Observer {
 public:
  // Null if nothing was asked for. It is never destroyed, since programs call HIP during exit.
  static Observer* get();

  void adapt(Machine::Settings& settings) const;
  // Null if the kernel needs no steps of ours.
  std::unique_ptr<KernelObserver> observe(const KernelMetadata& kernel);
  // In place of Machine::run.
  Result<> run(Machine& machine, Launch& launch);
  // For a copy, fill or free that the host was refused.
  void note_refusal(const Diagnostic& refusal);
  // At the end of the process: looks for leaks, and saves the results for the last time.
  void finish();

  const Options options;
  Findings findings;
  Allocations allocations;
  Trace trace;

 private:
  explicit Observer(Options wanted);

  void report_leaks();
  void save();

  Recorder recorder_;
  int process_id_;
  std::atomic<u64> launches_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<KernelSites>> counted_;
};

}  // namespace wavekiln::checkers
