#include "emu/dispatch/dispatch.h"

#include <algorithm>
#include <cfenv>
#include <chrono>
#include <thread>

#include "emu/dispatch/machine.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

using Clock = std::chrono::steady_clock;
using Progress = Workgroup::Progress;

// Rounds of polling after which a thread starts more groups.
constexpr unsigned patience = 4;
// Under a seeded schedule, this many take turns from the start.
constexpr unsigned groups_interleaved = 4;

constexpr auto long_wait = std::chrono::milliseconds(250);

// Kept between launches, since touching fresh pages costs more than a small kernel.
thread_local std::unique_ptr<Workgroup> spare;

}  // namespace

// One thread's share of the launch.
class Dispatch::Worker {
 public:
  explicit Worker(Dispatch& dispatch)
      : dispatch_(dispatch),
        machine_(dispatch.machine_),
        most_resident_(
            std::max<std::size_t>(machine_.resident_waves() / dispatch.launch_.waves_per_group(),
                                  dispatch.launch_.groups_per_cluster())) {}

  Result<> run() {
    const unsigned at_first = dispatch_.launch_.schedule_seed ? groups_interleaved : 1;
    for (unsigned count = 0; count < at_first; ++count) TRY(admit());
    while (!resident_.empty()) {
      if (machine_.is_cancelling.load(std::memory_order_relaxed)) dispatch_.interrupt();
      if (dispatch_.is_stopping_.load(std::memory_order_relaxed)) break;
      if (pin_.is_stale()) let_go_of_freed_memory();
      const Progress best = TRY(run_round());
      if (best == Progress::trapped) break;
      if (best == Progress::stalled) {
        TRY(check_for_deadlock());
      } else {
        machine_.note_activity();
      }
      if (best < Progress::polling) {
        rounds_waiting_ = 0;
        ++rounds_working_;
        continue;
      }
      if (dispatch_.launch_.on_waiting) note_waiting();
      if (++rounds_waiting_ >= patience) {
        for (std::size_t more = resident_.size() / 2 + 1; more > 0; --more) TRY(admit());
      }
      std::this_thread::yield();
    }
    return {};
  }

  ~Worker() {
    if (!resident_.empty()) dispatch_.park(std::move(resident_), claimed_);
    if (spare) spare->unbind();
  }

 private:
  void let_go_of_freed_memory() {
    for (const auto& group : resident_) group->forget_regions();
    pin_.renew();
  }

  void note_waiting() {
    const Clock::time_point now = Clock::now();
    // A seeded round may end before a wave has got to its next poll.
    const unsigned most_between_polls = dispatch_.launch_.schedule_seed ? 256 : 0;
    if (std::exchange(rounds_working_, 0) > most_between_polls) waiting_since_ = now;
    if (now - waiting_since_ < long_wait) return;
    waiting_since_ = now;
    dispatch_.launch_.on_waiting();
  }

  [[gnu::always_inline]] std::optional<u64> next_group() {
    if (claimed_.next == claimed_.end) claimed_ = dispatch_.claim_groups();
    return claimed_.next < claimed_.end ? std::optional(claimed_.next++) : std::nullopt;
  }

  Result<> admit() {
    if (resident_.size() >= most_resident_) return {};
    if (auto parked = dispatch_.take_parked()) {
      resident_.push_back(std::move(parked));
      return {};
    }
    const auto number = next_group();
    if (!number) return {};
    auto& group = resident_.emplace_back(spare ? std::move(spare) : std::make_unique<Workgroup>());
    TRY(group->bind(dispatch_.launch_, machine_, dispatch_.clusters_));
    group->start(*number);
    return {};
  }

  // Gives each group a turn, and returns the best that any did.
  [[gnu::always_inline]] Result<Progress> run_round() {
    Progress best = Progress::stalled;
    bool has_gaps = false;
    for (auto& group : resident_) {
      const Progress progress = TRY(group->run());
      if (progress == Progress::trapped) {
        dispatch_.stop({.reason = Stop::Reason::trapped,
                        .wave = group->first_wave_that_is(Turn::State::trapped),
                        .group = group->id()});
        return progress;
      }
      best = std::min(best, progress);
      if (progress != Progress::finished) continue;
      if (auto parked = dispatch_.take_parked()) {
        spare = std::exchange(group, std::move(parked));
      } else if (const auto number = next_group()) {
        group->start(*number);
      } else {
        spare = std::move(group);
        has_gaps = true;
      }
    }
    if (has_gaps) std::erase(resident_, nullptr);
    return best;
  }

  // A stalled group may yet be released by another group or stream, so it is given up on only when
  // nothing on the whole device has moved for a while.
  Result<> check_for_deadlock() {
    const Clock::time_point now = Clock::now();
    if (const u64 activity = machine_.activity(); activity != last_activity_) {
      last_activity_ = activity;
      quiet_since_ = now;
    }
    if (now - quiet_since_ < machine_.deadlock_timeout()) return {};
    if (const auto deadlock = resident_.front()->explain_deadlock()) return *deadlock;
    return {};
  }

  Dispatch& dispatch_;
  Machine& machine_;
  AddressSpace::Pin pin_{machine_.memory().space()};
  std::size_t most_resident_;
  Groups resident_;
  Range claimed_;
  unsigned rounds_waiting_ = 0;
  unsigned rounds_working_ = 0;
  Clock::time_point waiting_since_ = Clock::now();
  u64 last_activity_ = 0;
  Clock::time_point quiet_since_ = Clock::now();
};

Dispatch::Dispatch(Machine& machine, const Launch& launch)
    : machine_(machine),
      launch_(launch),
      groups_per_claim_(
          std::clamp<u64>(launch.group_count() / (u64{64} * machine.threads()), 1, 256)),
      clusters_(launch.groups_per_cluster() > 1 ? launch.group_count() / launch.groups_per_cluster()
                                                : 0) {
  for (ClusterBarrier& barrier : clusters_) barrier.start(launch.groups_per_cluster());
}

Dispatch::Range Dispatch::claim_groups() {
  if (is_resumed_) {
    const std::scoped_lock lock(mutex_);
    if (!parked_ranges_.empty()) {
      const Range range = parked_ranges_.back();
      parked_ranges_.pop_back();
      return range;
    }
  }
  const u64 count = launch_.group_count();
  const u64 first = next_group_.fetch_add(groups_per_claim_, std::memory_order_relaxed);
  return {std::min(first, count), std::min(first + groups_per_claim_, count)};
}

void Dispatch::park(Groups groups, Range claimed) {
  std::erase(groups, nullptr);
  const std::scoped_lock lock(mutex_);
  std::ranges::move(groups, std::back_inserter(parked_groups_));
  if (claimed.next < claimed.end) parked_ranges_.push_back(claimed);
}

[[gnu::always_inline]] inline std::unique_ptr<Workgroup> Dispatch::take_parked() {
  if (!is_resumed_) [[likely]]
    return nullptr;
  const std::scoped_lock lock(mutex_);
  if (parked_groups_.empty()) return nullptr;
  std::unique_ptr<Workgroup> group = std::move(parked_groups_.front());
  parked_groups_.erase(parked_groups_.begin());
  // No pin has kept its memory from being freed meanwhile.
  group->forget_regions();
  return group;
}

// Of several reasons the gravest is given. A wave whose trap is passed over reports it next time.
void Dispatch::stop(Stop why) {
  const std::scoped_lock lock(mutex_);
  if (why.reason > stop_.reason) stop_ = std::move(why);
  is_stopping_ = true;
}

Stop Dispatch::run() {
  if (trapped_ != nullptr) std::exchange(trapped_, nullptr)->turn.state = Turn::State::ready;
  if (!is_stopping_) {
    machine_.pool().share(std::min<u64>(launch_.group_count(), machine_.threads()) - 1, [&] {
      // Threads inherit the flush-to-zero setting of a program built with -ffast-math.
      std::fesetenv(FE_DFL_ENV);
      Worker worker(*this);
      if (const Result<> ran = worker.run(); !ran) stop({Stop::Reason::faulted, ran.error()});
    });
  }

  const std::scoped_lock lock(mutex_);
  if (stop_.reason == Stop::Reason::faulted) return stop_;
  is_stopping_ = false;
  is_resumed_ = true;
  trapped_ = stop_.wave;
  return std::exchange(stop_, {});
}

}  // namespace wavekiln::emu
