#include "observe/observer.h"

#include <unistd.h>

#include "observe/cause/flow_recorder.h"
#include "observe/copy_kernels.h"
#include "observe/debug/session.h"
#include "observe/probes.h"
#include "observe/races/race_check.h"
#include "observe/report.h"
#include "support/file.h"
#include "support/host.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::observe {
namespace {

std::atomic<Observer*> made = nullptr;

// This runs after the program's own destructors, which may still free buffers, and after ours.
[[gnu::destructor(101)]] void finish_at_exit() {
  if (Observer* observer = made) observer->finish();
}

// A process that went on could pass for one that was checked.
Ledger& ledger_or_exit(const std::string& folder, const std::string& stem) {
  const Result<Ledger*> ledger = open_ledger(stem);
  if (ledger) return *ledger.value();
  std::fprintf(stderr, "%s\n", ledger.error().to_string().c_str());
  note_gap(folder, "a process could not write its report");
  std::_Exit(1);
}

KnownFindings known_or_exit(const Options& options) {
  Result<KnownFindings> known = options.known_findings();
  if (known) return std::move(known).value();
  std::fprintf(stderr, "%s\n", known.error().to_string().c_str());
  note_gap(options.folder, "a process could not read the baseline");
  std::_Exit(1);
}

}  // namespace

Observer* Observer::get() {
  static const Options& wanted = *new Options(Options::from_environment());
  if (wanted.folder.empty()) return nullptr;
  static std::mutex mutex;
  const std::scoped_lock lock(mutex);
  // A forked child reports its own work, and not its parent's again.
  if (const Observer* old = made; old == nullptr || old->fork_depth_ != fork_depth()) {
    const auto now = std::chrono::steady_clock::now().time_since_epoch().count();
    auto* observer =
        new Observer(wanted, known_or_exit(wanted), cat(wanted.folder, '/', now, '-', getpid()));
    if (observer->races) observer->races->guard_against_host();
    made = observer;
  }
  return made;
}

Result<std::unique_ptr<Observer>> Observer::make_private(Options options) {
  // A sample gives no results, so a command around the program misses nothing by not seeing it.
  if (!options.runs_only_sample)
    note_gap(Options::from_environment().folder, "the program watched a device by itself");
  KnownFindings known = TRY(options.known_findings());
  return std::unique_ptr<Observer>(new Observer(std::move(options), std::move(known), ""));
}

Observer::Observer(Options wanted, KnownFindings known, std::string stem)
    : options(std::move(wanted)),
      ledger(stem.empty() ? unshared_ledger_ : ledger_or_exit(options.folder, stem)),
      findings(
          std::move(known),
          stem.empty() ? std::function<void()>() : [this] { note_new_finding(); }),
      allocations(options.checks),
      trace(options),
      races(options.checks ? std::make_shared<RaceCheck>(findings, allocations) : nullptr),
      recorder_(options.folder),
      stem_(std::move(stem)),
      fork_depth_(fork_depth()) {}

void Observer::note_new_finding() {
  ++ledger.findings;
  save();
  Timeline::halt_for_finding();
}

std::string Observer::report() { return report_as_json(findings, profiler_.profiles()); }

void Observer::adapt(Machine::Settings& settings, std::string_view card) {
  settings.observe = [this, card](const KernelMetadata& kernel) {
    auto probes = profiler_.watch(kernel, card, probes_for(kernel));
    return follows(kernel) ? Timeline::follow(std::move(probes)) : std::move(probes);
  };
  if (options.checks) settings.placement = Placement::apart;
  if (options.is_repeatable()) {
    settings.placement = Placement::repeatable;
    settings.threads = 1;
  }
  if (races && settings.threads > 1) races->is_threaded = true;
}

std::unique_ptr<KernelObserver> Observer::probes_for(const KernelMetadata& kernel) {
  if (kernel.belongs_to_runtime()) return options.checks ? mark_stores_only(allocations) : nullptr;
  if (!options.checks && !options.counts && !options.profiles && !options.seed && !options.budget &&
      !trace.wants(kernel.name)) {
    return nullptr;
  }
  const auto sites = std::make_shared<KernelSites>();
  sites->name = kernel.name;
  const std::scoped_lock lock(mutex_);
  if (options.counts) counted_.push_back(sites);
  return make_probes(*this, kernel, sites);
}

bool Observer::follows(const KernelMetadata& kernel) const {
  return !kernel.belongs_to_runtime() &&
         (!options.debugger.empty() || options.flow_request.ends_with(' ' + kernel.name));
}

Result<> Observer::run_once(Machine& machine, const Launch& launch, const HostSide& host) const {
  if (host.submission == nullptr) return machine.run(launch);
  return races->run(*host.submission, host.is_ordered_by_stream, launch,
                    [&] { return machine.run(launch); });
}

Result<> Observer::run_followed(Machine& machine, Launch& launch, const HostSide& host,
                                u64 number) {
  Timeline timeline(machine.memory(), launch, [&] { return run_once(machine, launch, host); });
  timeline.may_rewind = !options.traces && !options.counts && !options.profiles;
  if (!options.debugger.empty()) return debug_launch(timeline, findings, options.debugger);
  const std::optional<FlowRequest> request = FlowRequest::parse(options.flow_request);
  if (!request || request->launch != number) return run_once(machine, launch, host);
  return record_flow(timeline, *request, options.folder);
}

Result<> Observer::run(Machine& machine, Launch& launch, const HostSide& host) {
  const u64 number = ++launches_;
  if (options.seed) launch.schedule_seed = *options.seed * 0x9e37'79b9'7f4a'7c15 + number;
  if (const auto& probes = launch.kernel().observer) probes->note_launch(launch);
  trace.begin_launch(launch, number);
  const Recorder::Subject subject{launch, number, host, allocations};
  if (options.records) TRY(recorder_.record(subject, nullptr));
  const auto run_waves = [&] {
    return follows(launch.kernel().metadata) ? run_followed(machine, launch, host, number)
                                             : run_once(machine, launch, host);
  };
  Result<> ran =
      capturer_.capture(launch, [&] { return profiler_.profile(machine, launch, run_waves); });
  if (options.records) TRY(recorder_.record(subject, &ran));
  TRY(trace.flush());
  if (ran) ++ledger.finished;
  // The program may end for this, with no destructors.
  if (!ran) save();
  return ran;
}

void Observer::note_refused_access(const Diagnostic& refusal) {
  if (options.checks) findings.add({refusal}, Findings::Printed::by_caller);
}

void Observer::note_refused_call(Diagnostic refusal, Findings::Printed printed) {
  ++ledger.refused;
  refusal.rule = name_of(Rule::refused_call);
  if (options.checks) findings.add({std::move(refusal)}, printed);
}

void Observer::report_leaks() {
  for (const Allocations::Pointer& allocation : allocations.live()) {
    if (allocation->may_outlive_program) continue;
    const AllocationFacts facts = facts_of(*allocation);
    findings.add({.diagnostic = {Status::kernel_fault, name_of(Rule::leak),
                                 cat(count_of(facts.size, "byte"), " were never freed"),
                                 "free the buffer, or pass --ignore leak", to_string(facts)},
                  .allocation = facts});
  }
}

void Observer::finish() {
  if (fork_depth() != fork_depth_) return;
  if (options.checks) report_leaks();
  save();
}

// Also called for each new finding, in case the program then crashes.
void Observer::save() {
  if (stem_.empty()) return;
  const std::scoped_lock lock(mutex_);
  const u64 found = ledger.findings;
  const u64 finished = ledger.finished;
  Result<> saved =
      write_file(cat(stem_, report_suffix), as_bytes(report_as_json(findings, counted_)));
  if (saved && options.profiles) saved = profile::save_profiles(stem_, profiler_.profiles());
  if (!saved) return void(std::fprintf(stderr, "%s\n", saved.error().to_string().c_str()));
  ledger.reported_findings = found;
  ledger.reported_finished = finished;
}

}  // namespace wavekiln::observe
