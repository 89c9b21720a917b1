// The checkers' side of a process that `run`, `launch` or `compare` has asked to observe.
#pragma once

#include "checkers/allocations.h"
#include "checkers/ledger.h"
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
  // In place of Machine::run. `thread` is the host's that asked for the launch.
  Result<> run(Machine& machine, Launch& launch, pid_t thread);
  // For a copy, fill or free that the host was refused.
  void note_refused_access(const Diagnostic& refusal);
  // For a launch that was refused, or a call that is not implemented.
  void note_refused_call(Diagnostic refusal, Findings::Printed printed);
  // At the end of the process: looks for leaks, and saves the results for the last time.
  void finish();

  const Options options;
  Ledger& ledger;
  Findings findings;
  Allocations allocations;
  Trace trace;

 private:
  Observer(Options wanted, std::string stem);

  void report_leaks();
  void save();

  Recorder recorder_;
  std::string stem_;  // Of this process's files.
  unsigned fork_depth_;
  std::atomic<u64> launches_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<KernelSites>> counted_;
};

}  // namespace wavekiln::checkers
