#pragma once

#include <chrono>
#include <cstddef>
#include <string_view>

namespace wavekiln {

// A line such as "37 of 777 code objects" on stderr, if that is a terminal and the work takes long
// enough to wonder about. It is gone when the work ends.
class Progress {
 public:
  Progress(std::string_view things, std::size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void advance();

  // To be called before writing anything else that may go to the terminal.
  static void clear();

 private:
  std::string_view things_;
  std::size_t total_;
  std::size_t done_ = 0;
  std::chrono::steady_clock::time_point next_update_;
};

}  // namespace wavekiln
