#pragma once

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <vector>

#include "edit/disasm/dictionary.h"
#include "support/host.h"

namespace wavekiln::disasm {

// Lends dictionaries to threads. There are only a few, since each has to learn the same words.
class DictionaryShelf {
 public:
  DictionaryShelf() : all_(std::min(usable_cores(), 4U)) {
    for (Dictionaries& one : all_) free_.push_back(&one);
  }

  // Waits until one is free. It goes back when the pointer is dropped.
  [[nodiscard]] auto borrow() {
    const auto give_back = [this](Dictionaries* borrowed) {
      const std::scoped_lock lock(mutex_);
      free_.push_back(borrowed);
      returned_.notify_one();
    };
    std::unique_lock lock(mutex_);
    returned_.wait(lock, [&] { return !free_.empty(); });
    Dictionaries* borrowed = free_.back();
    free_.pop_back();
    return std::unique_ptr<Dictionaries, decltype(give_back)>(borrowed, give_back);
  }

 private:
  std::vector<Dictionaries> all_;
  std::vector<Dictionaries*> free_;
  std::mutex mutex_;
  std::condition_variable returned_;
};

}  // namespace wavekiln::disasm
