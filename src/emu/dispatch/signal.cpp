#include "emu/dispatch/signal.h"

#include "emu/memory/address_space.h"

namespace wavekiln::emu {

u64 Signal::handle() const { return address_of(this); }

Signal& Signal::from(u64 handle) { return *reinterpret_cast<Signal*>(pointer_to(handle)); }

void Signal::complete(const Result<>& outcome) {
  const std::scoped_lock lock(mutex_);
  if (outcome_) outcome_ = outcome;
  time_ = Clock::now();
  if (--pending_ == 0) reached_.notify_all();
}

bool Signal::is_reached() const {
  const std::scoped_lock lock(mutex_);
  return pending_ <= 0;
}

Result<> Signal::wait() const {
  std::unique_lock lock(mutex_);
  reached_.wait(lock, [&] { return pending_ <= 0; });
  return outcome_;
}

Signal::Clock::time_point Signal::time() const {
  const std::scoped_lock lock(mutex_);
  return time_;
}

}  // namespace wavekiln::emu
