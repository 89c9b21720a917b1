#include "emu/dispatch/thread_pool.h"

#include <pthread.h>
#include <sched.h>

#include <algorithm>
#include <utility>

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
  for (; threads_.size() < helpers; avoided_core_ = -1) threads_.emplace_back([this] { help(); });
  keep_helpers_off_this_core();
  const auto offer = offers_.insert(offers_.end(), {&work, helpers});
  lock.unlock();
  offered_.notify_all();
  work();
  lock.lock();
  offer->places = 0;
  finished_.wait(lock, [&] { return offer->running == 0; });
  offers_.erase(offer);
}

// Linux tends to wake a thread on the waker's core, and takes longer than most launches to move it.
void ThreadPool::keep_helpers_off_this_core() {
  const int core = sched_getcpu();
  cpu_set_t others;
  if (core == std::exchange(avoided_core_, core) ||
      sched_getaffinity(0, sizeof others, &others) != 0)
    return;
  CPU_CLR(core, &others);
  if (CPU_COUNT(&others) == 0) return;
  for (std::jthread& thread : threads_)
    pthread_setaffinity_np(thread.native_handle(), sizeof others, &others);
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
