// How one piece of code is asked for. It is taken from the cache at once, but is generated only
// when it is *hot*, which it *votes* for as the interpreter runs in its place.
#pragma once

#include <memory>

#include "emu/jit/compiler.h"
#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// A count that another thread overwrites does no harm, and a locked add would be slow.
inline u32 count_loosely(std::atomic<u32>& counter, u32 more = 1) {
  const u32 count = counter.load(std::memory_order_relaxed) + more;
  counter.store(count, std::memory_order_relaxed);
  return count;
}

// Threads that counted every run would pass the counter's cache line to and fro. So they count so
// many at a time. It is a prime, so as not to keep meeting the same code.
inline constexpr u8 runs_per_count = 61;

inline bool is_time_to_count(Wave& wave) {
  if (++wave.uncounted_runs != runs_per_count) return false;
  wave.uncounted_runs = 0;
  return true;
}

// Its owner calls `open`, `vote`, `order` and `close` under a lock.
class Commission {
 public:
  enum class Answer : u8 { pending, not_cached, none, code };

  // A compiler that is being tested answers at once. If it has no code, the wave faults at `step`.
  void open(Compiler& compiler, const Request& request, const Step& step);

  // For each run without the code. Says whether there is a final answer, or it is time to vote.
  bool count_run(Wave& wave) { return is_time_to_count(wave) && count_runs(wave); }
  // Gives the effort that the runs so far have earned.
  Effort vote();
  void order(Effort effort);
  // Once the answer is final.
  void close() { std::string().swap(request_); }

  [[nodiscard]] Answer answer() const { return reply_->answer.load(std::memory_order_acquire); }
  // Whether its code has come, or is sure to be generated.
  [[nodiscard]] bool is_ordered() const { return is_hot_ || code() != nullptr; }
  // Until new code comes, it is the old.
  [[nodiscard]] Handler code() const { return reply_->code.load(std::memory_order_acquire); }

 private:
  // The kernel may be unloaded before it comes.
  struct Reply {
    std::atomic<Answer> answer = Answer::pending;
    std::atomic<Handler> code = nullptr;

    void take(const Result<Handler>& made);
  };

  bool count_runs(const Wave& wave);
  void wait_for_code(const Step& step);

  Compiler* compiler_ = nullptr;
  std::string request_;
  std::shared_ptr<Reply> reply_ = std::make_shared<Reply>();
  u32 runs_per_vote_ = 0;
  std::atomic<bool> is_hot_ = false;
  std::atomic<u32> runs_ = 0;
  std::atomic<u32> next_vote_ = 0;      // In runs.
  std::atomic<u32> last_late_run_ = 0;  // After the part of a launch that one vote stands for.
};

}  // namespace wavekiln::emu::jit
