#include "checkers/observer.h"

#include <unistd.h>

#include "checkers/probes.h"
#include "checkers/report.h"
#include "support/file.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::checkers {
namespace {

std::atomic<Observer*> made = nullptr;

// This runs after the program's own destructors, which may still free buffers.
[[gnu::destructor]] void finish_at_exit() {
  if (Observer* observer = made) observer->finish();
}

}  // namespace

Observer* Observer::get() {
  static Observer* const observer = [] {
    Options wanted = Options::from_environment();
    return made = wanted.folder.empty() ? nullptr : new Observer(std::move(wanted));
  }();
  return observer;
}

Observer::Observer(Options wanted)
    : options(std::move(wanted)),
      findings(options.ignored_rules, [this] { save(); }),
      allocations(options.checks),
      trace(options),
      recorder_(options.folder),
      process_id_(getpid()) {}

void Observer::adapt(Machine::Settings& settings) const {
  if (options.checks) settings.placement = Placement::apart;
  if (!options.is_repeatable()) return;
  settings.placement = Placement::repeatable;
  settings.threads = 1;
}

std::unique_ptr<KernelObserver> Observer::observe(const KernelMetadata& kernel) {
  if (!options.checks && !options.counts && !options.seed && !options.budget &&
      !trace.wants(kernel.name)) {
    return nullptr;
  }
  const auto sites = std::make_shared<KernelSites>();
  sites->name = kernel.name;
  const std::scoped_lock lock(mutex_);
  if (options.counts) counted_.push_back(sites);
  return make_probes(*this, sites);
}

Result<> Observer::run(Machine& machine, Launch& launch) {
  const u64 number = ++launches_;
  if (number == 1) save();
  if (options.seed) launch.schedule_seed = *options.seed * 0x9e37'79b9'7f4a'7c15 + number;
  if (const auto& probes = launch.kernel().observer) probes->note_launch(launch);
  trace.begin_launch(launch, number);
  if (options.records) TRY(recorder_.record(launch, allocations, nullptr));
  Result<> ran = machine.run(launch);
  if (options.records) TRY(recorder_.record(launch, allocations, &ran));
  TRY(trace.flush());
  return ran;
}

void Observer::note_refusal(const Diagnostic& refusal) {
  if (options.checks) findings.add({refusal}, Findings::Printed::by_caller);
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
  // A child that was forked has a copy of all this, and must not report it again.
  if (getpid() != process_id_) return;
  if (options.checks) report_leaks();
  save();
}

// Also called for each new finding, in case the program then crashes.
void Observer::save() {
  const std::scoped_lock lock(mutex_);
  const std::string path =
      cat(options.folder, '/', process_id_, '-', address_of(this), report_suffix);
  const Result<> saved = write_file(path, as_bytes(report_as_json(findings, launches_, counted_)));
  if (!saved) std::fprintf(stderr, "%s\n", saved.error().to_string().c_str());
}

}  // namespace wavekiln::checkers
