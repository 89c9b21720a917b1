// What the compute unit keeps for each wave that it holds.
#pragma once

#include "observe/timing/path.h"
#include "observe/timing/usage.h"

namespace wavekiln::timing {

// Something that a wave may have to wait for.
struct Event {
  double time = 0;
  Stall cause = Stall::dependency;
  std::uint32_t instruction = no_instruction;  // That brings it about.
};

// A wait counter. Its operations are counted off in the order of their issue.
class Outstanding {
 public:
  void add(const Event& done) {
    const Event& last = until(0);
    events_[++count_ % events_.size()] = done.time >= last.time ? done : last;
  }
  // When no more than that many are left.
  [[nodiscard]] const Event& until(unsigned left) const {
    return events_[(count_ - left) % events_.size()];
  }

 private:
  std::array<Event, 64> events_{};
  std::size_t count_ = 0;
};

struct GroupState;

struct WaveState {
  // When it can issue if its pipe is free, and that pipe. The arbiter looks only at these.
  double ready = 0;
  Pipe pipe = Pipe::none;
  unsigned priority = 0;

  GroupState* group = nullptr;
  const Path* path = nullptr;
  unsigned simd = 0;
  std::size_t step = 0;
  std::size_t access = 0;
  std::size_t line = 0;
  std::size_t in_timeline = SIZE_MAX;

  double resumes = 0;  // When its last instruction lets it go on.
  unsigned barriers_signalled = 0;
  bool is_at_barrier = false;
  bool has_ended = false;
  isa::PerCounter<Outstanding> counters;
  // When each register gets its result, the latest of those times, and from which instructions.
  std::array<double, isa::reg::count> results{};
  double last_result = 0;
  std::array<std::uint32_t, isa::reg::count> producers{};
  std::array<Event, interlock_count> interlocks;  // The end of each.

  [[nodiscard]] std::uint32_t instruction() const { return path->steps[step]; }
  [[nodiscard]] bool is_at_last_step() const { return step + 1 == path->steps.size(); }
};

struct GroupState {
  std::vector<WaveState> waves;
  std::uint64_t number = 0;
  unsigned running = 0;
  double end = 0;
};

}  // namespace wavekiln::timing
