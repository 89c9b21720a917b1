// The checkers' side of a process that `run`, `launch` or `compare` has asked to observe, or of one
// device that a program watches by itself.
#pragma once

#include "emu/dispatch/machine.h"
#include "observe/allocations.h"
#include "observe/capture/capturer.h"
#include "observe/ledger.h"
#include "observe/options.h"
#include "observe/profiler.h"
#include "observe/recorder.h"
#include "observe/trace.h"

namespace wavekiln::observe {

class RaceCheck;

class Observer {
 public:
  // Null if nothing was asked for. It is never destroyed, since programs call HIP during exit.
  static Observer* get();
  // For one device. It prints nothing and writes no file, so its user has to ask for the report.
  static Result<std::unique_ptr<Observer>> make_private(Options options);

  // The findings and the profiles so far, as JSON.
  std::string report();

  // The card's name is empty if the device is only a target.
  void adapt(Machine::Settings& settings, std::string_view card);
  // In place of Machine::run.
  Result<> run(Machine& machine, Launch& launch, const HostSide& host);
  // For a copy, fill or free that the host was refused.
  void note_refused_access(const Diagnostic& refusal);
  // For a launch that was refused, or a call that is not implemented.
  void note_refused_call(Diagnostic refusal, Findings::Printed printed);
  // At the end of the process: looks for leaks, and saves the results for the last time.
  void finish();

 private:
  Ledger unshared_ledger_;

 public:
  const Options options;
  Ledger& ledger;
  Findings findings;
  Allocations allocations;
  Trace trace;
  const std::shared_ptr<RaceCheck> races;  // Null unless there are checks.

 private:
  // With no stem, it is private.
  Observer(Options wanted, KnownFindings known, std::string stem);

  void note_new_finding();

  // Null if the kernel needs no probes.
  std::unique_ptr<KernelObserver> probes_for(const KernelMetadata& kernel);
  // For the debugger and for `compare`, which have to go back in a launch.
  [[nodiscard]] bool follows(const KernelMetadata& kernel) const;
  Result<> run_followed(Machine& machine, Launch& launch, const HostSide& host, u64 number);
  Result<> run_once(Machine& machine, const Launch& launch, const HostSide& host) const;
  void report_leaks();
  void save();

  Recorder recorder_;
  Capturer capturer_{options, allocations};
  Profiler profiler_{options};
  std::string stem_;  // Of this process's files.
  unsigned fork_depth_;
  std::atomic<u64> launches_ = 0;
  std::mutex mutex_;
  std::vector<std::shared_ptr<KernelSites>> counted_;
};

}  // namespace wavekiln::observe
