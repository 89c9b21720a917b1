#include "emu/dispatch/workgroup.h"

#include <algorithm>
#include <string_view>

#include "emu/dispatch/machine.h"
#include "emu/matrix/unit.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

Result<> reserve(Mapping& storage, u64 bytes) {
  if (storage.size() < bytes) storage = TRY(Mapping::create(bytes));
  return {};
}

constexpr auto state_of = [](const Wave& wave) { return wave.turn.state; };

constexpr auto is_finished = [](const Wave& wave) {
  return state_of(wave) == Turn::State::finished;
};

u64 hash_of(auto span) { return std::hash<std::string_view>()(as_text(std::as_bytes(span))); }

u64 hash_of_registers(const Wave& wave, unsigned rows) {
  return address_of(wave.turn.resume_at) ^ hash_of(std::span(wave.slots).first(slot::end_of_file)) ^
         hash_of(std::span(wave.slots).subspan(slot::first_lanes)) ^
         hash_of(std::span(wave.rows).subspan(row::first_vgpr, rows));
}

}  // namespace

Result<> Workgroup::bind(const Launch& launch, const Machine& machine,
                         std::span<ClusterBarrier> clusters) {
  const DeviceMemory& memory = machine.memory();
  const Kernel& kernel = launch.kernel();
  const unsigned count = launch.waves_per_group();
  const u64 scratch_bytes = launch.scratch_bytes_per_wave();
  TRY(reserve(wave_storage_, count * sizeof(Wave)));
  TRY(reserve(lds_, kernel.image.processor().workgroup_lds_bytes()));
  TRY(reserve(matrix_unit_, sizeof(MatrixUnit)));
  if (scratch_.size() < count * scratch_bytes)
    scratch_ = TRY(memory.map(count * scratch_bytes, Owner::running_kernel));

  launch_ = &launch;
  progress_.group_count = launch.group_count();
  clusters_ = clusters;
  restart_ = restart_function(machine.simd());
  shape_ = nullptr;
  // Fresh pages are zero, which is a valid Wave. Constructing one would touch all of its rows.
  waves_ = {reinterpret_cast<Wave*>(wave_storage_.data()), count};
  for (unsigned number = 0; number < count; ++number) {
    Wave& wave = waves_[number];
    wave.number = number;
    wave.is_wave32 = kernel.is_wave32();
    wave.set(slot::wave_lanes, first_lanes(kernel.wave_size()));
    wave.merge = merge_function(machine.simd());
    wave.shared = {.processor = &kernel.image.processor(),
                   .blocks = kernel.program.get(),
                   .matrix_unit = reinterpret_cast<MatrixUnit*>(matrix_unit_.data()),
                   .interrupt_host = &machine.on_interrupt,
                   .global_sync = launch.global_sync,
                   .named_barriers = named_barriers_.data(),
                   .progress = &progress_,
                   .stops_at_traps = launch.stops_at_traps};
    wave.memory = {
        .device = &memory,
        .arguments = launch.arguments(),
        .queue = launch.queue(),
        .scratch = {address_of(scratch_.data()) + number * scratch_bytes, scratch_bytes, true},
        .lds = {address_of(lds_.data()), launch.lds_bytes(), true}};
  }
  return {};
}

void Workgroup::forget_regions() {
  // A partial workgroup leaves waves idle that the next one may use.
  for (Wave& wave : std::span(waves_.data(), launch_->waves_per_group())) {
    wave.memory.remembered_regions = {};
    wave.memory.known_regions = {};
  }
}

void Workgroup::take_shape(const GroupShape& shape) {
  shape_ = &shape;
  waves_ = {waves_.data(), shape.waves()};
  starts_.clear();
  for (Wave& wave : waves_) {
    wave.shared.group = waves_;
    starts_.push_back(start_of(wave, *launch_, shape));
  }
  if (const auto& observer = launch_->kernel().observer)
    observer_ = observer->observe(*launch_, waves_);
}

void Workgroup::start(u64 number) {
  id_ = launch_->group_id(number);
  progress_.group = number;
  watches_.clear();
  // An empty memset on a page that was never touched is surprisingly slow.
  if (const u64 bytes = launch_->lds_bytes(); bytes > 0) std::memset(lds_.data(), 0, bytes);
  const GroupShape& shape = launch_->shape_of(id_);
  const bool is_new = &shape != shape_;
  if (is_new) take_shape(shape);
  restart_(waves_, starts_.data(), id_,
           is_new ? DirtyRegisters() : launch_->kernel().program->stale_registers.now());
  named_barriers_ = {};
  if (!clusters_.empty()) {
    place_in_cluster(waves_, starts_.front(), id_, launch_->cluster());
    for (Wave& wave : waves_)
      wave.shared.cluster_barrier = &clusters_[number / launch_->groups_per_cluster()];
  }
  if (const auto seed = launch_->schedule_seed) {
    std::seed_seq mixed{*seed, *seed >> 32, number};
    random_.seed(mixed);
  }
  if (observer_) observer_->start(id_);
}

[[gnu::always_inline]] inline void Workgroup::resume(Wave& wave) {
  running_ = &wave;
  if (wave.turn.state == Turn::State::ready)
    wave.turn.resume_at->handler()(wave, wave.turn.resume_at);
}

[[gnu::always_inline]] inline void Workgroup::resume_in_order() {
  for (bool goes_on = true; std::exchange(goes_on, false);) {
    for (Wave& wave : waves_) {
      resume(wave);
      goes_on |= std::exchange(wave.turn.gave_way, false);
    }
  }
}

// Runs of every length are likely, so that a wave may get one instruction ahead of another or far.
void Workgroup::resume_at_random() {
  const auto any_length = [&](unsigned bits) { return random_() % (2U << random_() % bits); };
  for (unsigned runs = any_length(6); runs > 0; --runs) {
    Wave& wave = waves_[random_() % waves_.size()];
    for (unsigned left = 1 + any_length(6); left > 0; --left) resume(wave);
  }
}

Wave* Workgroup::first_wave_that_is(Turn::State state) const {
  const auto found = std::ranges::find(waves_, state, state_of);
  return found != waves_.end() ? &*found : nullptr;
}

Result<Workgroup::Progress> Workgroup::run() try {
  while (true) {
    launch_->schedule_seed ? resume_at_random() : resume_in_order();
    if (std::ranges::all_of(waves_, is_finished)) {
      if (!clusters_.empty()) waves_.front().shared.cluster_barrier->leave();
      return Progress::finished;
    }
    if (launch_->stops_at_traps && any_wave_is(Turn::State::trapped))
      return end_turns(Progress::trapped);
    const bool some_yielded = any_wave_is(Turn::State::ready);
    const bool some_released = release_barrier();
    if (some_yielded) return end_turns(judge_progress());
    if (some_released) continue;
    const Wave* waiting = first_wave_that_is(Turn::State::at_barrier);
    return report({.rule = "barrier-deadlock",
                   .what = "is deadlocked: its waves wait at a barrier that not all have signalled",
                   .fix = "put an s_barrier_signal before each s_barrier_wait",
                   .address = waiting->turn.stopped_at},
                  *waiting);
  }
} catch (const Fault& fault) {
  return report(fault, *running_);
}

Workgroup::Progress Workgroup::end_turns(Progress progress) {
  for (Wave& wave : waves_) wave.turn.renew();
  return progress;
}

bool Workgroup::release_barrier() {
  const u32 completed = waves_.front().shared.completed_barriers();
  bool some_released = false;
  for (Wave& wave : waves_) {
    if (wave.turn.state != Turn::State::at_barrier || wave.turn.barriers_awaited > completed ||
        wave.turn.named_barrier.is_awaited)
      continue;
    wave.turn.state = Turn::State::ready;
    some_released = true;
  }
  if (some_released) watches_.clear();
  return some_released;
}

void Workgroup::LoopWatch::observe(u64 state) {
  if (state == saved) {
    is_looping = true;
    since_match = 0;
  } else if (++since_match == patience) {
    *this = {.saved = state, .patience = 2 * patience};
  }
}

Workgroup::Progress Workgroup::judge_progress() {
  const bool polled =
      std::ranges::any_of(waves_, [](const Wave& wave) { return wave.turn.polled; });
  if (!any_wave_is(Turn::State::at_barrier)) return polled ? Progress::polling : Progress::working;

  watches_.resize(waves_.size());
  const u64 lds = hash_of(std::span(lds_.data(), launch_->lds_bytes()));
  bool all_looping = true;
  for (const Wave& wave : waves_) {
    if (wave.turn.state != Turn::State::ready) continue;
    watches_[wave.number].observe(lds ^
                                  hash_of_registers(wave, launch_->kernel().registers.rows()));
    all_looping = all_looping && watches_[wave.number].is_looping;
  }
  if (all_looping) return Progress::stalled;
  return polled ? Progress::polling : Progress::working;
}

std::optional<Diagnostic> Workgroup::explain_deadlock() const {
  if (std::ranges::any_of(waves_, [](const Wave& wave) { return wave.memory.saw_host_memory; }))
    return std::nullopt;
  const Wave& waiting = *first_wave_that_is(Turn::State::at_barrier);
  const Wave& looping = *first_wave_that_is(Turn::State::ready);
  return report(
      {.rule = "barrier-deadlock",
       .what = cat("is deadlocked: wave ", waiting.number, " waits at a barrier for wave ",
                   looping.number, ", which is in a loop that cannot end"),
       .fix = "do not make a wave wait for something that another does only after the barrier",
       .address = waiting.turn.stopped_at,
       .detail = cat("wave ", looping.number, " loops at ",
                     launch_->kernel().code->describe(looping.turn.resume_at->address))},
      waiting);
}

Diagnostic Workgroup::report(const Fault& fault, const Wave& wave) const {
  Diagnostic diagnostic =
      launch_->report(fault, id_, wave.number, fault.lane.value_or(first_lane(wave.exec())));
  if (observer_) observer_->explain(diagnostic, fault, wave);
  return diagnostic;
}

}  // namespace wavekiln::emu
