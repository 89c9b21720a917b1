#include "observe/group.h"

#include "support/text.h"

namespace wavekiln::observe {

Problem beyond_lds(const Launch& launch, std::string_view did, u64 offset) {
  return {cat(did, " at LDS offset ", offset, ", but the workgroup has ",
              count_of(launch.lds_used(), "byte")),
          "check the index, and the size of dynamic shared memory in the launch"};
}

Group::Group(Observer& process, const Launch& observed, KernelSites& sites, std::span<Wave> waves)
    : observer(process),
      launch(observed),
      memory(process.allocations, observed, sites),
      races(process.options.checks ? observed.lds_bytes() : 0),
      waves_(waves),
      observed_(std::make_unique_for_overwrite<ObservedWave[]>(waves.size())) {
  for (Wave& wave : waves_) {
    wave.observed = &observed_[wave.number];
    wave.observed->group = this;
  }
}

void Group::start(const GroupId& number) {
  id = number;
  const Options& options = observer.options;
  for (const Wave& wave : waves_) {
    ObservedWave& observed = *wave.observed;
    if (options.traces) observed.is_traced = observer.trace.wants(launch, id, wave.number);

    if (options.budget) observed.spending.start(*options.budget);
    if (!options.checks) continue;
    observed.recent.start();
    observed.registers.start(wave, launch);
    observed.loads.start(*wave.shared.processor);
  }
  if (!options.checks) return;
  memory.start();
  if (launch.lds_bytes() > 0) races.start();
  if (memory_races) memory_races->start(id);
  barriers.start();
}

Witness Group::witness(u32 address, unsigned wave, std::optional<unsigned> lane) const {
  const emu::Kernel& kernel = launch.kernel();
  return {kernel.metadata.name,
          kernel.code->describe(address),
          kernel.code->source_of(address),
          id,
          wave,
          lane};
}

void Group::add_allocation(Finding& finding, const Allocation& allocation, u64 address) const {
  AllocationFacts& facts = finding.allocation.emplace(facts_of(allocation, &launch));
  const i64 offset = facts.offset.emplace(from_bits<i64>(address - allocation.base));
  finding.diagnostic.detail += cat("\nat offset ", offset, " of ", to_string(facts));
}

RepeatCount& Group::add_finding(Rule rule, const Execution& at, const Problem& problem) const {
  Finding finding;
  const Witness& first = finding.at.emplace(witness(at.site->address, at.wave, at.lane));
  finding.diagnostic = launch.report({.rule = name_of(rule),
                                      .what = problem.what,
                                      .fix = problem.fix,
                                      .address = at.site->address},
                                     id, at.wave, first.lane.value_or(0));
  if (problem.address) {
    if (const auto allocation = observer.allocations.nearest(*problem.address))
      add_allocation(finding, *allocation, *problem.address);
  }
  if (const auto& [site, wave, lane] = problem.other; site != nullptr) {
    const Witness& other = finding.other.emplace(witness(site->address, wave, lane));
    finding.diagnostic.detail +=
        cat('\n', problem.other_role, " at ", other.instruction,
            wave != at.wave ? cat(", in wave ", wave) : "",
            other.location.line != 0 ? cat(" (", to_string(other.location), ')') : "");
  }
  if (!problem.remark.empty()) finding.diagnostic.detail += '\n' + problem.remark;
  if (const auto& other = problem.other_elsewhere) {
    finding.other = other;
    finding.diagnostic.detail += cat('\n', problem.other_role, " at ", to_string(*other));
  }
  return observer.findings.add(std::move(finding));
}

void Group::write_trace(const Wave& wave, bool has_run) const {
  ObservedWave& observed = *wave.observed;
  const Site* site = std::exchange(observed.being_traced, nullptr);
  if (site != nullptr && observed.is_traced) observer.trace.write(wave, *site, has_run);
}

void Group::explain(Diagnostic& report, const Fault& fault, const Wave& wave) {
  write_trace(wave, /*has_run=*/false);
  Finding finding{
      report, witness(fault.address, wave.number, fault.lane.value_or(first_lane(wave.exec())))};
  if (fault.wild && observer.options.checks) {
    const auto& [address, did] = *fault.wild;
    if (const auto allocation = observer.allocations.nearest(address)) {
      const bool is_stale = allocation->freed_at.has_value();
      Diagnostic& better = finding.diagnostic;
      better.rule = name_of(is_stale ? Rule::use_after_free : Rule::out_of_bounds);
      better.message = cat("kernel ", quote(launch.kernel().metadata.name), ' ', did,
                           is_stale ? " of memory that had been freed" : " outside an allocation");
      better.fix = is_stale ? "free the buffer only after the last launch that uses it"
                            : "check the index, and the size of the buffer";
      add_allocation(finding, *allocation, address);
      report = better;
    }
  }
  observer.findings.add(std::move(finding), Findings::Printed::by_caller);
}

}  // namespace wavekiln::observe
