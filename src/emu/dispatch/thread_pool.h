#pragma once

#include <condition_variable>
#include <functional>
#include <list>
#include <mutex>
#include <thread>
#include <vector>

namespace wavekiln::emu {

// Threads that help whoever is running a launch. They start when first needed.
class ThreadPool {
 public:
  explicit ThreadPool(unsigned helpers) : size_(helpers) {}
  ~ThreadPool();

  // Runs `work` on this thread, and on up to `helpers` others if they become free in time. Returns
  // when every copy has returned.
  void share(unsigned helpers, const std::function<void()>& work);

 private:
  struct Offer {
    const std::function<void()>* work;
    unsigned places;
    unsigned running = 0;
  };

  void keep_helpers_off_this_core();
  void help();

  unsigned size_;
  std::mutex mutex_;
  std::condition_variable offered_;
  std::condition_variable finished_;
  std::list<Offer> offers_;
  bool is_closing_ = false;
  int avoided_core_ = -1;
  std::vector<std::jthread> threads_;
};

}  // namespace wavekiln::emu
