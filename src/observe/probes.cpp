#include "observe/probes.h"

#include <llvm/ADT/iterator_range.h>

#include "emu/interpreter/control_flow.h"
#include "observe/group.h"
#include "observe/races/race_probes.h"
#include "observe/statistics.h"

namespace wavekiln::observe {
namespace {

const Site& site_of(const Step& step) { return step.data_as<Site>(); }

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
  group.races.release(wave, /*has_ended=*/false);
}

// The numbers of the other barriers are negative.
bool uses_named_barrier(const Site& site) {
  using enum isa::Opcode;
  switch (site.instruction.opcode) {
    case s_barrier_init:
    case s_barrier_join:
    case s_barrier_leave: return true;
    case s_barrier_wait: return from_bits<i16>(site.instruction.bits(Field::simm16)) >= 0;
    default: return site.info.group == isa::Group::signal_barrier && site.barrier_number() >= 0;
  }
}

void note_named_barrier(Wave& wave, const Step& step) {
  wave.observed->group->races.use_named_barrier(wave, site_of(step));
}

void note_other_barrier(Wave& wave, const Step& /*step*/) {
  wave.observed->group->races.publish(wave);
}

void note_recent(Wave& wave, const Step& step) { wave.observed->recent.add(site_of(step)); }

struct HarmAt {
  const Site* site;
  const Harm* harm;
};

void meet_harm(Wave& wave, const Step& step) {
  const auto [site, harm] = step.data_as<HarmAt>();
  report_harm(wave, *site, *harm);
}

void note_end(Wave& wave, const Step& /*step*/) {
  Group& group = *wave.observed->group;
  group.barriers.end(wave);
  group.races.release(wave, /*has_ended=*/true);
}

void count_instruction(Wave& wave, const Step& step) {
  Counts& counts = site_of(step).counts;
  counts.executions.fetch_add(1, std::memory_order_relaxed);
  counts.active_lanes.fetch_add(std::popcount(wave.exec()), std::memory_order_relaxed);
}

void spend(Wave& wave, const Step& step) { wave.observed->spending.spend(wave, site_of(step)); }

const Step* give_way(Wave& wave, const Step& step) { return pause(wave, step.next()); }

void begin_trace(Wave& wave, const Step& step) {
  wave.observed->being_traced = &site_of(step);
  wave.observed->lanes_before = wave.exec();
}

template <bool HasRun>
void trace(Wave& wave, const Step& /*step*/) {
  wave.observed->group->write_trace(wave, HasRun);
}

struct Watch {
  const Site* site;
  Row moved;  // Where the data goes to or comes from.
};

// It follows a locator, and has that one's size and direction.
void watch_access(Wave& wave, const Step& probe) {
  const auto [watched, moved] = probe.data_as<Watch>();
  const Site& site = *watched;
  Step step = probe;
  if (step.bytes == 0) step.bytes = wave.access.element_bytes;
  if (step.bytes == 0) return;

  Group& group = *wave.observed->group;
  if (group.observer.options.checks) {
    const bool is_lds = group.memory.check(wave, site, step, moved);
    // RDNA counts a FLAT instruction in order on the counter that it does not use, too.
    if (site.is_flat() && wave.shared.processor->is_rdna())
      issue(wave, site, is_lds ? site.operation : site.flat_lds_operation);
    if (site.is_flat()) issue(wave, site, is_lds ? site.flat_lds_operation : site.operation);
  }
  if (wave.observed->is_traced && step.is_store) {
    wave.observed->stored += group.observer.trace.describe_store(
        wave, site, Footprint(wave, step.bytes, !site.is_per_lane()), moved);
  }
  if (group.observer.options.counts && site.is_per_lane())
    count_access(wave, site, Footprint(wave, step.bytes, /*is_scalar=*/false));
}

template <auto Body, State Reads = 0>
constexpr const Primitive& probe =
    plain<Body, {OpKind::probe, Reads | state::any_sgpr | state::any_vgpr}>;

bool uses_memory_unit(const Site& site) {
  const Category category = site.info.category;
  return category == Category::memory || category == Category::scalar_memory ||
         category == Category::lds;
}

void watch_accesses(std::vector<MicroOp>& ops, const Site& site, Keepsakes& data) {
  for (auto op = ops.begin(); op != ops.end(); ++op) {
    if (!op->is(OpKind::locate)) continue;
    const auto transfer =
        std::find_if(op, ops.end(), [](const MicroOp& it) { return it.is(OpKind::transfer); });
    // A copy of a tile may end by arriving at a barrier in LDS, which is no access of its own.
    if (site.info.unit == isa::Unit::tensor && transfer->reads(state::memory) &&
        transfer->writes(state::memory)) {
      op = ops.insert(op + 1, applying(probe<note_other_barrier>));
      continue;
    }
    const Place moved = op->is_store ? transfer->src[0] : transfer->dst;
    op = ops.insert(op + 1, applying(probe<watch_access, state::access>,
                                     {.offset = op->offset,
                                      .bytes = op->bytes,
                                      .is_store = op->is_store,
                                      .data = data.keep(Watch{&site, moved.first})}));
  }
}

void watch_harms(std::vector<MicroOp>& ops, const Site& site, const Harms& harms, Keepsakes& data) {
  for (const auto& [address, harm] : llvm::make_range(harms.by_address.equal_range(site.address)))
    ops.push_back(applying(probe<meet_harm>, {.data = data.keep(HarmAt{&site, &harm})}));
  if (harms.has_hazards) ops.push_back(applying(probe<note_recent>, {.data = &site}));
}

bool moves_constant(const isa::Instruction& move, u32 value) {
  const isa::Operand& source = move[Field::src0];
  return (move.opcode == isa::Opcode::v_mov_b32 || move.opcode == isa::Opcode::s_mov_b32) &&
         source.kind == isa::Operand::Kind::constant && source.value == value;
}

class Probes final : public KernelObserver {
 public:
  Probes(Observer& observer, const KernelMetadata& kernel, std::shared_ptr<KernelSites> sites)
      : observer_(observer),
        kernel_(kernel),
        options_(observer.options),
        sites_(std::move(sites)),
        traces_(observer.trace.wants(sites_->name)) {}

  void add_probes(Block& block, const CodeMap& code) override {
    const Harms* harms = options_.checks ? &harms_in(code) : nullptr;
    for (Lowered& lowered : block.instructions) {
      if (!lowered.instruction) continue;
      const Site& site = site_of(*lowered.instruction, lowered.address, block.kernel, code);
      std::vector<MicroOp>& ops = lowered.ops;
      if (options_.checks) add_race_probes(ops, site, block, code, *access_sites_);
      if (options_.checks || options_.counts || traces_) watch_accesses(ops, site, block.data);

      // Nothing follows the micro-ops of an instruction that ends its block.
      const bool may_leave = site.info.flow != isa::Flow::next ||
                             site.info.category == Category::other ||
                             (!ops.empty() && ops.back().ends_block());
      std::vector<MicroOp> before = probes_before(site, block.mode, may_leave);
      if (harms != nullptr) watch_harms(before, site, *harms, block.data);
      ops.insert(ops.begin(), before.begin(), before.end());
      if (traces_ && !may_leave) ops.push_back(applying(probe<trace<true>>));
    }
  }

  std::unique_ptr<GroupObserver> observe(const Launch& launch, std::span<Wave> waves) override {
    auto group = std::make_unique<Group>(observer_, launch, *sites_, waves);
    if (auto* running = observer_.races ? observer_.races->find(launch, access_sites_) : nullptr)
      group->memory_races.emplace(*observer_.races, *running, launch);
    return group;
  }

  void note_launch(const Launch& launch) override {
    sites_->wave_size = launch.kernel().wave_size();
    ++sites_->launches;
    sites_->waves += launch.wave_count();
  }

 private:
  [[nodiscard]] std::vector<MicroOp> probes_before(const Site& site, Mode mode,
                                                   bool may_leave) const {
    std::vector<MicroOp> ops;
    const auto add = [&](bool is_wanted, const Primitive& primitive) {
      if (is_wanted) ops.push_back(applying(primitive, {.data = &site}));
    };
    add(options_.seed && uses_memory_unit(site), probe<give_way>);
    add(options_.budget.has_value(), probe<spend>);
    add(options_.counts, probe<count_instruction>);
    add(traces_, probe<begin_trace>);
    add(traces_ && may_leave, probe<trace<false>>);
    if (!options_.checks) return ops;

    const bool is_indexed = site.flow == Flow::indexes ||
                            (mode.indexes_vgprs() && site.info.category == Category::vector);
    add(is_indexed, probe<check_indexed>);
    add(!is_indexed && !site.words.empty(), probe<check_registers>);
    add(site.operation && !site.is_flat(), probe<note_issue>);
    add(site.wait.has_value(), probe<note_wait>);
    if (uses_named_barrier(site)) {
      add(true, probe<note_named_barrier>);
    } else if (site.info.group == isa::Group::signal_barrier) {
      add(true, site.barrier_number() == -1 ? probe<note_barrier> : probe<note_other_barrier>);
    }
    add(site.instruction.opcode == isa::Opcode::s_endpgm, probe<note_end>);
    return ops;
  }

  const Harms& harms_in(const CodeMap& code) {
    const std::scoped_lock lock(sites_->mutex);
    return harms_ ? *harms_ : harms_.emplace(code.own_image().object(), kernel_);
  }

  const Site& site_of(const isa::Instruction& instruction, u32 address, const KernelTraits& kernel,
                      const CodeMap& code) {
    const std::scoped_lock lock(sites_->mutex);
    const auto [entry, is_new] =
        sites_->by_address.try_emplace(address, instruction, address, kernel, code);
    Site& site = entry->second;
    if (moves_constant(instruction, KernelSites::no_lds)) sites_->names_no_lds = true;
    if (is_new && (traces_ || options_.counts)) {
      site.text = code.describe(address);
      site.location = code.source_of(address);
    }
    return site;
  }

  Observer& observer_;
  const KernelMetadata& kernel_;
  const Options& options_;
  std::optional<Harms> harms_;
  std::shared_ptr<KernelSites> sites_;
  std::shared_ptr<AccessSites> access_sites_ = std::make_shared<AccessSites>(sites_->name);
  bool traces_;
};

}  // namespace

std::unique_ptr<KernelObserver> make_probes(Observer& observer, const KernelMetadata& kernel,
                                            std::shared_ptr<KernelSites> sites) {
  return std::make_unique<Probes>(observer, kernel, std::move(sites));
}

}  // namespace wavekiln::observe
