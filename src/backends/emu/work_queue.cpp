#include "backends/emu/work_queue.h"

#include <utility>

namespace wavekiln {
namespace {

// A caller that never waits would otherwise fill the memory with launches.
constexpr std::size_t most_queued = 16384;

}  // namespace

WorkQueue::~WorkQueue() {
  const std::scoped_lock lock(mutex_);
  is_closing_ = true;
  pushed_.notify_one();
}

void WorkQueue::push(std::function<void()> task) {
  std::unique_lock lock(mutex_);
  finished_.wait(lock, [&] { return tasks_.size() < most_queued; });
  if (!thread_.joinable()) thread_ = std::jthread([this] { serve(); });
  tasks_.push_back(std::move(task));
  ++pushed_count_;
  lock.unlock();
  pushed_.notify_one();
}

bool WorkQueue::is_idle() const {
  const std::scoped_lock lock(mutex_);
  return finished_count_ == pushed_count_;
}

void WorkQueue::drain() {
  std::unique_lock lock(mutex_);
  // A host function may call exit().
  if (thread_.get_id() == std::this_thread::get_id()) return;
  finished_.wait(lock, [&, goal = pushed_count_] { return finished_count_ >= goal; });
}

void WorkQueue::serve() {
  std::unique_lock lock(mutex_);
  while (true) {
    pushed_.wait(lock, [&] { return !tasks_.empty() || is_closing_; });
    if (tasks_.empty()) return;
    std::function<void()> task = std::move(tasks_.front());
    tasks_.pop_front();
    lock.unlock();
    std::exchange(task, nullptr)();
    lock.lock();
    ++finished_count_;
    finished_.notify_all();
  }
}

}  // namespace wavekiln
