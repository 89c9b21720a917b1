#include "api/hsa/signal.h"

#include <algorithm>
#include <thread>

#include "support/try.h"

namespace wavekiln::hsa {
namespace {

using Clock = std::chrono::steady_clock;

constexpr u64 slab_bytes = 1 << 16;
// A kernel or the host may store to a signal's value and tell no one.
constexpr std::chrono::nanoseconds poll_period = std::chrono::milliseconds(2);

std::optional<Signals::Met> first_met(std::span<const Condition> conditions) {
  for (std::size_t index = 0; index < conditions.size(); ++index) {
    const i64 value = conditions[index].signal->value;
    if (conditions[index].holds_for(value)) return Signals::Met{index, value};
  }
  return std::nullopt;
}

}  // namespace

u64 timestamp() { return std::chrono::nanoseconds(Clock::now().time_since_epoch()).count(); }

bool Condition::holds_for(i64 value) const {
  switch (value &= mask; test) {
    case equal: return value == operand;
    case not_equal: return value != operand;
    case less: return value < operand;
    default: return value >= operand;
  }
}

Result<Signal*> Signals::create(i64 value) {
  const std::scoped_lock lock(mutex_);
  if (unused_.empty()) {
    emu::DeviceMemory::Claim slab = TRY(memory_.allocate(slab_bytes, emu::Owner::launch));
    slab->change([](emu::Allocation& it) {
      it.is_for_all_devices = true;
      it.owner = emu::Owner::host_buffer;
    });
    for (u64 offset = 0; offset < slab_bytes; offset += sizeof(Signal))
      unused_.push_back(reinterpret_cast<Signal*>(emu::pointer_to(slab->base() + offset)));
    slabs_.emplace(slab->base(), std::move(slab));
  }
  auto* signal = new (unused_.front()) Signal{.value = value};
  unused_.pop_front();
  signal->mailbox = emu::address_of(&signal->letter);
  return signal;
}

bool Signals::destroy(Signal* signal) {
  const std::scoped_lock lock(mutex_);
  const auto after = slabs_.upper_bound(emu::address_of(signal));
  if (after == slabs_.begin() || emu::address_of(signal) - std::prev(after)->first >= slab_bytes ||
      signal->kind == Signal::destroyed)
    return false;
  signal->kind = Signal::destroyed;
  // It is used again as late as can be, since a handler may still be waiting for it.
  unused_.push_back(signal);
  return true;
}

void Signals::announce(const Signal* signal) {
  const std::scoped_lock lock(mutex_);
  for (Waiter& waiter : waiters_) {
    if (signal == nullptr || std::ranges::count(waiter.conditions, signal, &Condition::signal) != 0)
      waiter.wake.notify_one();
  }
}

void Signals::complete(Signal* signal, u64 start_time) {
  if (signal == nullptr) return;
  signal->start_time = start_time;
  signal->end_time = timestamp();
  --signal->value;
  announce(signal);
}

std::optional<Signals::Met> Signals::wait_for_any(std::span<const Condition> conditions,
                                                  u64 nanoseconds) {
  std::optional<Met> met = first_met(conditions);
  if (met || nanoseconds == 0) return met;
  const u64 start = timestamp();
  std::unique_lock lock(mutex_);
  const auto waiter = waiters_.emplace(waiters_.end(), conditions);
  for (u64 passed = 0; !(met = first_met(conditions)) && passed < nanoseconds;
       passed = timestamp() - start) {
    waiter->wake.wait_for(
        lock, std::chrono::nanoseconds(std::min<u64>(nanoseconds - passed, poll_period.count())));
  }
  waiters_.erase(waiter);
  return met;
}

void Signals::call_when(const Condition& condition, Handler handler) {
  std::call_once(has_thread_, [&] { std::thread([this] { serve_handlers(); }).detach(); });
  std::unique_lock lock(watches_mutex_);
  watches_.push_back({condition, std::move(handler)});
  watches_changed_.value = 1;
  lock.unlock();
  announce(&watches_changed_);
}

// Only this thread removes watches, so their places in the list hold while it waits.
void Signals::serve_handlers() {
  for (std::vector<Condition> conditions;; conditions.clear()) {
    std::unique_lock lock(watches_mutex_);
    watches_changed_.value = 0;
    for (const Watch& watch : watches_) conditions.push_back(watch.condition);
    conditions.push_back({&watches_changed_, Condition::not_equal});
    lock.unlock();

    const std::optional<Met> met = wait_for_any(conditions);
    if (!met || met->index + 1 == conditions.size()) continue;
    lock.lock();
    std::list<Watch> taken;
    taken.splice(taken.end(), watches_,
                 std::next(watches_.begin(), static_cast<std::ptrdiff_t>(met->index)));
    lock.unlock();
    if (!taken.front().handler(met->value)) continue;
    lock.lock();
    watches_.splice(watches_.end(), taken);
  }
}

}  // namespace wavekiln::hsa
