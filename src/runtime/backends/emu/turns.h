// Makes all the streams of a process do one task at a time, in the order in which the tasks were
// given, so that a run can be repeated. A task that waits for a later one, or for the host, would
// then wait for ever. So it gives way: until it ends, the others do not wait for its stream.
#pragma once

#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <map>
#include <mutex>

namespace wavekiln {

class Turns {
 public:
  using Clock = std::chrono::steady_clock;
  using Stream = const void*;

  // A task is added by the host, and the stream's own thread then begins and ends it.
  void add(Stream stream);
  void begin(Stream stream);
  void give_way(Stream stream, Clock::duration after = {});
  void end(Stream stream);

  // Until all the tasks so far have ended or given way.
  void wait_for_all();

 private:
  struct Line {
    std::deque<std::uint64_t> tickets;
    Clock::time_point gives_way_at = Clock::time_point::max();
  };

  void wait_for_those_before(std::uint64_t ticket, std::unique_lock<std::mutex>& lock);

  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<Stream, Line> lines_;  // Of the streams that have tasks.
  std::uint64_t next_ticket_ = 0;
};

}  // namespace wavekiln
