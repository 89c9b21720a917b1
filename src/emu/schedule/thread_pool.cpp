#include "emu/schedule/thread_pool.h"

#include <algorithm>

namespace wavekiln::emu {

ThreadPool::~ThreadPool() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  offered_.notify_all();
}

void ThreadPool::share(unsigned helpers, const std::function<void()>& work) {
  helpers = std::min(helpers, size_);
  if (helpers == 0) return work();

  std::unique_lock lock(mutex_);
  while (threads_.size() < helpers) threads_.emplace_back([this] { help(); });
  const auto offer = offers_.insert(offers_.end(), {&work, helpers});
  lock.unlock();
  offered_.notify_all();
  work();
  lock.lock();
  offer->places = 0;
  finished_.wait(lock, [&] { return offer->running == 0; });
  offers_.erase(offer);
}

void ThreadPool::help() {
  std::unique_lock lock(mutex_);
  while (!is_closing_) {
    const auto offer = std::ranges::find_if(offers_, [](const Offer& it) { return it.places > 0; });
    if (offer == offers_.end()) {
      offered_.wait(lock);
      continue;
    }
    --offer->places;
    ++offer->running;
    lock.unlock();
    (*offer->work)();
    lock.lock();
    if (--offer->running == 0) finished_.notify_all();
  }
}

}  // namespace wavekiln::emu
