#include "checkers/probes.h"

#include "checkers/group.h"
#include "checkers/statistics.h"
#include "emu/exec/control_flow.h"

namespace wavekiln::checkers {
namespace {

const Site& site_of(const Step& step) { return step.kept<Site>(); }

struct Concerns {
  u64 awaited = 0;
  u64 undefined_sources = 0;
  u64 undefined_results = 0;
};

Concerns concerns_of(const ObservedWave& observed, const Site& site) {
  const auto& tainted = observed.registers.tainted.words;
  Concerns all;
#pragma clang loop vectorize(disable) unroll(disable)  // There are seldom more than two.
  for (const Site::Word& word : site.words) {
    all.awaited |= observed.loads.awaited.words[word.index] & (word.reads | word.writes);
    all.undefined_sources |= tainted[word.index] & word.reads;
    all.undefined_results |= tainted[word.index] & word.writes;
  }
  return all;
}

[[gnu::noinline]] void follow_registers(Wave& wave, const Site& site) {
  ObservedWave& observed = *wave.observed;
  const Concerns concerns = concerns_of(observed, site);
  if (concerns.awaited != 0) observed.loads.check(wave, site);
  const bool writes_whole = site.flow != Flow::writes_lane && !site.dpp &&
                            (observed.registers.launched_lanes() & ~wave.exec()) == 0;
  if (concerns.undefined_sources != 0 || !writes_whole) return propagate(wave, site);
  for (const Site::Word& word : site.words)
    observed.registers.tainted.words[word.index] &= ~word.writes;
}

// Most instructions have only registers that are defined and have arrived, and end here.
void check_registers(Wave& wave, const Step& step) {
  const auto [awaited, sources, results] = concerns_of(*wave.observed, site_of(step));
  if ((awaited | sources | results) != 0) [[unlikely]] {
    follow_registers(wave, site_of(step));
  }
}

// Its registers are not those that it names.
void check_indexed(Wave& wave, const Step& step) { propagate(wave, site_of(step)); }

void issue(Wave& wave, const Site& site, const std::optional<isa::Operation>& operation) {
  ObservedWave& observed = *wave.observed;
  if (operation) observed.loads.issue(site, *operation, wave.exec(), observed.group->races.clock());
}

void note_issue(Wave& wave, const Step& step) {
  issue(wave, site_of(step), site_of(step).operation);
}

void note_wait(Wave& wave, const Step& step) {
  if (const auto& wait = site_of(step).wait) wave.observed->loads.wait(*wait);
}

void note_barrier(Wave& wave, const Step& step) {
  Group& group = *wave.observed->group;
  group.barriers.arrive(wave, site_of(step));
  group.races.release(wave);
}

void note_end(Wave& wave, const Step& step) {
  Group& group = *wave.observed->group;
  group.barriers.end(wave, site_of(step));
  group.races.release(wave);
}

void count_instruction(Wave& wave, const Step& step) {
  Counts& counts = site_of(step).counts;
  counts.executions.fetch_add(1, std::memory_order_relaxed);
  counts.active_lanes.fetch_add(std::popcount(wave.exec()), std::memory_order_relaxed);
}

void spend(Wave& wave, const Step& step) { wave.observed->spending.spend(wave, site_of(step)); }

const Step* give_way(Wave& wave, const Step& step) { return pause(wave, &step + 1); }

void begin_trace(Wave& wave, const Step& step) {
  wave.observed->being_traced = &site_of(step);
  wave.observed->lanes_before = wave.exec();
}

template <bool HasRun>
void trace(Wave& wave, const Step& /*step*/) {
  wave.observed->group->write_trace(wave, HasRun);
}

// Stands in for a locator, whose operands it keeps. Its target has the real handler, and the site.
void watch_access(Wave& wave, const Step& step) {
  Step real = step;
  real.run = step.target->run;
  run_alone(wave, real);

  const Site& site = site_of(*step.target);
  Group& group = *wave.observed->group;
  if (group.observer.options.checks) {
    const bool is_lds = group.memory.check(wave, site, step, (&step)[1]);
    // RDNA counts a FLAT instruction in order on the counter that it does not use, too.
    if (site.is_flat && wave.processor->is_rdna())
      issue(wave, site, is_lds ? site.operation : site.flat_lds_operation);
    if (site.is_flat) issue(wave, site, is_lds ? site.flat_lds_operation : site.operation);
  }
  if (group.observer.options.counts && site.is_per_lane())
    count_access(wave, site, Footprint(wave, step.bytes, /*is_scalar=*/false));
}

class Probes final : public KernelObserver {
 public:
  Probes(Observer& observer, std::shared_ptr<KernelSites> sites)
      : observer_(observer),
        options_(observer.options),
        sites_(std::move(sites)),
        traces_(observer.trace.wants(sites_->name)) {}

  void lower(Emitter& emitter, const Lowering& lowering) override {
    const Site& site = site_at(emitter);
    const Step step{.scalar = {{{}, {address_of(&site)}}}};
    const auto add = [&](bool is_wanted, Handler handler) {
      if (is_wanted) emitter.emit(handler, step);
    };
    // Nothing follows the steps of an instruction that ends its block.
    const bool may_leave = site.category == Category::branch || site.category == Category::other ||
                           site.mentions("mode") || site.mentions("setreg") ||
                           site.mentions("gpr_idx") || site.mentions("vskip");

    add(options_.seed && site.touch != Touch::none, plain<give_way>);
    add(options_.budget.has_value(), plain<spend>);
    add(options_.counts, plain<count_instruction>);
    add(traces_, plain<begin_trace>);
    add(traces_ && may_leave, plain<trace<false>>);
    if (options_.checks) {
      const std::string_view mnemonic = site.instruction.mnemonic;
      const bool is_indexed = site.flow == Flow::indexes ||
                              (emitter.mode().indexes_vgprs() && site.category == Category::vector);
      add(is_indexed, plain<check_indexed>);
      add(!is_indexed && !site.words.empty(), plain<check_registers>);
      add(site.operation && !site.is_flat, plain<note_issue>);
      add(site.wait.has_value(), plain<note_wait>);
      add(mnemonic == "s_barrier" || mnemonic.starts_with("s_barrier_signal"), plain<note_barrier>);
      add(mnemonic == "s_endpgm", plain<note_end>);
    }
    lowering(emitter);
    add(traces_ && !may_leave, plain<trace<true>>);
  }

  Step watch_locator(Emitter& emitter, const Step& locator) override {
    if (!options_.checks && !options_.counts) return locator;
    const Step real{.run = locator.run, .scalar = {{{}, {address_of(&site_at(emitter))}}}};
    Step watched = locator;
    watched.run = plain<watch_access>;
    watched.target = std::bit_cast<const Step*>(emitter.keep(real).constant);
    return watched;
  }

  std::unique_ptr<GroupObserver> observe(const Launch& launch, std::span<Wave> waves) override {
    return std::make_unique<Group>(observer_, launch, waves);
  }

  void note_launch(const Launch& launch) override {
    sites_->wave_size = launch.kernel().wave_size();
    ++sites_->launches;
    sites_->waves += launch.wave_count();
  }

 private:
  const Site& site_at(const Emitter& emitter) {
    const std::scoped_lock lock(sites_->mutex);
    const auto [entry, is_new] = sites_->by_address.try_emplace(emitter.address(), emitter);
    Site& site = entry->second;
    if (is_new && (traces_ || options_.counts)) {
      site.text = emitter.code().describe(site.address);
      site.location = emitter.code().source_of(site.address);
    }
    return site;
  }

  Observer& observer_;
  const Options& options_;
  std::shared_ptr<KernelSites> sites_;
  bool traces_;
};

}  // namespace

std::unique_ptr<KernelObserver> make_probes(Observer& observer,
                                            std::shared_ptr<KernelSites> sites) {
  return std::make_unique<Probes>(observer, std::move(sites));
}

}  // namespace wavekiln::checkers
