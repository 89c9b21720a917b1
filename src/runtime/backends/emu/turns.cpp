#include "runtime/backends/emu/turns.h"

#include <algorithm>

namespace wavekiln {

void Turns::add(Stream stream) {
  const std::scoped_lock lock(mutex_);
  lines_[stream].tickets.push_back(next_ticket_++);
}

void Turns::begin(Stream stream) {
  std::unique_lock lock(mutex_);
  wait_for_those_before(lines_[stream].tickets.front(), lock);
}

void Turns::give_way(Stream stream, Clock::duration after) {
  const std::scoped_lock lock(mutex_);
  lines_[stream].gives_way_at = Clock::now() + after;
  changed_.notify_all();
}

void Turns::end(Stream stream) {
  const std::scoped_lock lock(mutex_);
  Line& line = lines_[stream];
  line.tickets.pop_front();
  line.gives_way_at = Clock::time_point::max();
  if (line.tickets.empty()) lines_.erase(stream);
  changed_.notify_all();
}

void Turns::wait_for_all() {
  std::unique_lock lock(mutex_);
  wait_for_those_before(next_ticket_, lock);
}

void Turns::wait_for_those_before(std::uint64_t ticket, std::unique_lock<std::mutex>& lock) {
  while (true) {
    Clock::time_point free_at;
    for (const auto& [stream, line] : lines_) {
      if (line.tickets.front() < ticket) free_at = std::max(free_at, line.gives_way_at);
    }
    if (free_at <= Clock::now()) return;
    changed_.wait_until(lock, free_at);
  }
}

}  // namespace wavekiln
