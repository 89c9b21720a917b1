#pragma once

#include <condition_variable>
#include <cstdint>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>

namespace wavekiln {

// Runs tasks in order on a thread of its own, which starts with the first task.
class WorkQueue {
 public:
  // Finishes what is queued.
  ~WorkQueue();

  void push(std::function<void()> task);
  [[nodiscard]] bool is_idle() const;
  // Waits for what is queued now, not for what others add meanwhile.
  void drain();

 private:
  void serve();

  mutable std::mutex mutex_;
  std::condition_variable pushed_;
  std::condition_variable finished_;
  std::deque<std::function<void()>> tasks_;
  std::uint64_t pushed_count_ = 0;
  std::uint64_t finished_count_ = 0;
  bool is_closing_ = false;
  std::jthread thread_;
};

}  // namespace wavekiln
