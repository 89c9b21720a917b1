#include "emu/jit/chains.h"

#include <algorithm>

#include "emu/interpreter/control_flow.h"
#include "emu/interpreter/deoptimise.h"
#include "emu/interpreter/guard.h"
#include "emu/jit/commission.h"
#include "emu/jit/forecast.h"
#include "emu/jit/stretches.h"

namespace wavekiln::emu::jit {
namespace {

constexpr i32 waves_before_observing = 256;
constexpr u32 runs_per_sample = 13;  // A prime, so as not to keep meeting the same wave.
constexpr u32 observed_runs = 128 * runs_per_sample;
constexpr u32 audited_runs = 1024;

[[clang::preserve_most]] bool reach(Wave* wave, u64 address, u32 bytes, u32 region_hint) {
  const Step load{.region_hint = static_cast<u8>(region_hint)};
  return look_up_region(*wave, load, address, bytes) != nullptr;
}

void stop_counting(Wave& /*wave*/, const Step& /*step*/) {}

void restore_inputs(Wave& wave, std::span<const Row> overwritten) {
  const std::size_t bytes = sizeof(u32) * wave.lane_count();
  const auto* kept = reinterpret_cast<const std::byte*>(&wave.rows[row::first_temporary]);
  for (const Row input : overwritten) {
    std::memcpy(wave.rows[row::staging].data(), std::exchange(kept, kept + bytes), bytes);
    wave.merge(wave, input, 1);
  }
}

}  // namespace

enum class Chains::Stage : u8 { idle, observed, waiting, compiled, audited, narrow };
enum class Chains::Failure : u8 { partial_exec, refused, abandoned };

// What is known of one segment, and of the chain that it may head.
struct Chains::Link : Hooks {
  static Link& at(const Step* step) {
    // A wave has acquired the link with the step's handler, but in code that ThreadSanitizer does
    // not see.
    std::ignore = step->handler();
    return *static_cast<Link*>(static_cast<Hooks*>(step->segment));
  }

  Chains* chains;
  const Segment* segment;
  const Step* step;
  Handler interpret;

  std::atomic<u32> runs = 0;                   // In this stage.
  std::array<std::atomic<u32>, 3> failures{};  // By Failure, since the last audit began.
  std::atomic<u32> failures_before_audit = audited_runs;
  Commission commission;
  std::atomic<Region*> region = nullptr;
  bool has_put_off_rows = false;  // It saves a region two misses in the host's cache.

  // These are under the lock.
  Stage stage = Stage::idle;
  Forecast forecast;
  std::vector<Forecast::Caution> cautions;  // With which each segment of its chain was made.
};

const Primitive& Chains::watch = plain<count_waves>;

Chains::Chains(Regions& regions, unsigned lane_count, std::vector<Segment> segments)
    : regions_(regions),
      compiler_(regions.compiler()),
      lane_count_(lane_count),
      segments_(std::move(segments)),
      waves_left_(compiler_.is_tested() ? 1 : waves_before_observing) {}

Chains::~Chains() = default;

const Step* Chains::count_waves(Wave& /*wave*/, const Step& step) {
  auto& chains = const_cast<Chains&>(step.data_as<Chains>());
  if (chains.waves_left_.load(std::memory_order_relaxed) <= 0 ||
      chains.waves_left_.fetch_sub(1, std::memory_order_relaxed) != 1)
    return step.next();
  chains.start_observing(step);
  return &step;
}

void Chains::observe(Wave& wave, const Step* step) {
  Link& link = Link::at(step);
  if (link.chains->compiler_.is_tested()) {
    const bool is_last =
        link.chains->compiler_.policy() != Policy::when_repeated || link.runs++ > 0;
    link.chains->take_sample(link, wave, is_last);
    [[clang::musttail]] return (is_last ? step->handler() : link.interpret)(wave, step);
  }
  const u32 runs = link.runs.fetch_add(1, std::memory_order_relaxed) + 1;
  if (runs % runs_per_sample == 0) link.chains->take_sample(link, wave, runs >= observed_runs);
  [[clang::musttail]] return link.interpret(wave, step);
}

void Chains::wait(Wave& wave, const Step* step) {
  Link& link = Link::at(step);
  if (link.commission.count_run(wave)) link.chains->follow_up(link);
  [[clang::musttail]] return link.interpret(wave, step);
}

void Chains::audit(Wave& wave, const Step* step) {
  Link& link = Link::at(step);
  if (count_loosely(link.runs) >= audited_runs) link.chains->end_audit(link);
  [[clang::musttail]] return link.commission.code()(wave, step);
}

void Chains::go_narrow(Wave& wave, const Step* step) {
  Link& link = Link::at(step);
  Region& region = *link.region;
  if (link.has_put_off_rows) write_put_off_rows(wave, *link.segment->known);
  if (const Step* exit = region.run(wave, *step)) [[clang::musttail]]
    return exit->handler()(wave, exit);
  if (region.is_given_up()) {
    link.chains->do_without_region(link);
  } else if (Commission* commission = region.commission();
             commission != nullptr && commission->count_run(wave)) {
    link.chains->regions_.vote(*link.segment, *commission);
  }
  [[clang::musttail]] return link.interpret(wave, step);
}

template <bool IsAbandoned>
void Chains::take_over(Wave& wave, const Step* step) {
  Link& link = Link::at(step);
  if (IsAbandoned) restore_inputs(wave, link.segment->overwritten_inputs);
  const Failure failure = IsAbandoned            ? Failure::abandoned
                          : wave.is_all_active() ? Failure::refused
                                                 : Failure::partial_exec;
  if (link.chains->compiler_.is_tested()) {
    if (link.chains->try_with_caution(link, failure)) [[clang::musttail]]
      return step->handler()(wave, step);
  } else if (count_loosely(link.failures[static_cast<u8>(failure)]) >=
             link.failures_before_audit.load(std::memory_order_relaxed)) {
    link.chains->start_audits(link);
  }
  [[clang::musttail]] return link.interpret(wave, step);
}

void Chains::start_observing(const Step& first) {
  const std::scoped_lock lock(mutex_);
  links_ = std::vector<Link>(segments_.size());
  for (auto link = links_.begin(); const Segment& segment : segments_) {
    static_cast<Hooks&>(*link) = {reach, run_plainly<emu::take_branch>, take_over<false>,
                                  take_over<true>};
    link->chains = this;
    link->segment = &segment;
    link->has_put_off_rows = segment.known != nullptr && segment.known->unwritten != 0;
    link->forecast = Forecast(segment, {compiler_.simd(), lane_count_});
    link->step = &first + segment.first_step;
    link->interpret = link->step == &first ? run_plainly<stop_counting> : link->step->handler();
    link->step->segment = static_cast<Hooks*>(&*link);
    enter(*link++, Stage::observed);
  }
}

void Chains::take_sample(Link& link, const Wave& wave, bool is_last) {
  const std::scoped_lock lock(mutex_);
  if (link.stage != Stage::observed) return;
  link.forecast.note(wave);
  if (!is_last) return;
  if (!std::exchange(knows_liveness_, true)) learn_liveness(wave);
  if (Region* region = region_at(link)) {
    link.region = region;
    return enter(link, Stage::narrow);
  }
  if (compiler_.policy() == Policy::narrow) return enter(link, Stage::idle);
  link.cautions.resize(length_from(link));
  plan(link);
}

void Chains::learn_liveness(const Wave& wave) {
  const Liveness& liveness = wave.shared.blocks->liveness(wave.mode);
  for (Segment& segment : segments_) segment.prepare_for_chain(liveness);
  may_have_regions_ = regions_.allow(liveness);
}

Region* Chains::region_at(const Link& link) const {
  return may_have_regions_ ? regions_.starting_at(*link.segment, link.forecast) : nullptr;
}

void Chains::do_without_region(Link& link) {
  const std::scoped_lock lock(mutex_);
  if (link.stage == Stage::narrow) enter(link, Stage::observed);
}

void Chains::follow_up(Link& head) {
  const std::scoped_lock lock(mutex_);
  if (head.stage != Stage::waiting) return;
  switch (head.commission.answer()) {
    case Commission::Answer::pending: break;
    case Commission::Answer::not_cached: return regions_.vote(*head.segment, head.commission);
    case Commission::Answer::none: return settle(head, Stage::idle);
    case Commission::Answer::code: return settle(head, Stage::compiled);
  }
}

// Of every chain that has the segment in it.
void Chains::start_audits(Link& link) {
  const std::scoped_lock lock(mutex_);
  link.failures_before_audit = std::min(2 * link.failures_before_audit, 1U << 30);
  for (Link& head : std::span(links_.data(), &link + 1)) {
    if (head.stage != Stage::compiled || &head + head.cautions.size() <= &link) continue;
    for (Link& member : chain_from(head)) std::ranges::fill(member.failures, 0);
    enter(head, Stage::audited);
  }
}

void Chains::end_audit(Link& head) {
  const std::scoped_lock lock(mutex_);
  if (head.stage != Stage::audited) return;
  bool is_outdated = false;
  for (auto made_with = head.cautions.begin(); Link& member : chain_from(head)) {
    const auto one_in = [&](u32 runs, Failure failure) {
      return member.failures[static_cast<u8>(failure)] > audited_runs / runs;
    };
    Forecast::Caution& caution = member.forecast.caution;
    // Code that allows for a partial EXEC has refused such a wave for another reason.
    const bool is_refused =
        one_in(8, Failure::refused) || (made_with->with_exec && one_in(8, Failure::partial_exec));
    caution.with_exec |= one_in(16, Failure::partial_exec);
    if (is_refused || one_in(8, Failure::abandoned)) caution.trust_less_than(made_with->trust);
    // A whole loop refuses only after it has done a round's work.
    const bool wastes_work = one_in(2, Failure::abandoned) ||
                             (member.segment->outline.is_loop && one_in(2, Failure::refused));
    caution.gave_up |= made_with->trust == Trust::nothing && wastes_work;
    is_outdated |= caution != *made_with++;
  }
  is_outdated ? plan(head) : enter(head, Stage::compiled);
}

// So that tests reach the cautious code too. Says whether there is new code to try.
bool Chains::try_with_caution(Link& link, Failure failure) {
  const std::scoped_lock lock(mutex_);
  Forecast::Caution& caution = link.forecast.caution;
  const Forecast::Caution tried = caution;
  caution.with_exec |= failure == Failure::partial_exec;
  if (caution == tried) caution.trust_less_than(tried.trust);
  if (caution == tried) return false;
  link.cautions.resize(length_from(link));
  plan(link);
  return true;
}

void Chains::enter(Link& link, Stage stage) {
  const std::array<Handler, 6> handlers{link.interpret,         observe, wait,
                                        link.commission.code(), audit,   go_narrow};
  link.stage = stage;
  link.runs = 0;
  std::atomic_ref(link.step->run)
      .store(handlers[static_cast<u8>(stage)], std::memory_order_release);
}

std::span<Chains::Link> Chains::chain_from(Link& head) { return {&head, head.cautions.size()}; }

// It ends before a segment that is seldom reached, or that heads a chain or a region of its own.
std::size_t Chains::length_from(const Link& head) const {
  const u32 least_runs = compiler_.is_tested() ? 0 : observed_runs / 8;
  std::size_t operation_count = head.segment->operations.size();
  const Link* next = &head + 1;
  for (; next != links_.data() + links_.size(); ++next) {
    operation_count += next->segment->operations.size();
    if (next->step != next[-1].step + next[-1].segment->outline.step_count ||
        next->stage != Stage::observed || next->runs < least_runs ||
        operation_count > most_operations || region_at(*next) != nullptr)
      break;
  }
  return next - &head;
}

void Chains::plan(Link& head) {
  Request request{{compiler_.simd(), lane_count_}};
  std::size_t operation_count = 0;
  for (const Link& member : chain_from(head)) {
    if (!member.forecast.is_worth_compiling()) break;
    head.cautions[request.segments.size()] = member.forecast.caution;
    request.segments.push_back(member.forecast.recipe());
    operation_count += member.segment->operations.size();
  }
  head.cautions.resize(request.segments.size());
  // Going into the code costs as much as a step.
  if (operation_count < (compiler_.is_tested() ? 1 : 2)) return settle(head, Stage::idle);

  // A stretch that fails does not say in which segment, so the chain then does without them.
  const auto is_trusted = [](const Forecast::Caution& caution) {
    return caution.trust == Trust::whole_waves;
  };
  if (std::ranges::all_of(head.cautions, is_trusted)) find_stretches(request.segments, lane_count_);
  for (Link& member : chain_from(head)) {
    if (member.stage == Stage::observed) enter(member, Stage::idle);
  }
  head.commission.open(compiler_, request, *head.step);
  compiler_.is_tested() ? settle(head, Stage::compiled) : enter(head, Stage::waiting);
}

void Chains::settle(Link& head, Stage stage) {
  head.commission.close();
  for (Link& member : chain_from(head)) {
    if (member.stage == Stage::idle) enter(member, Stage::observed);
  }
  enter(head, stage);
}

}  // namespace wavekiln::emu::jit
