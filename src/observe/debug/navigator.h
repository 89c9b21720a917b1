// The debugger's moves through a launch, forwards and backwards.
#pragma once

#include "observe/debug/breakpoints.h"

namespace wavekiln::observe {

// What the user is looking at.
struct Focus {
  WaveId wave;
  unsigned lane = 0;
  unsigned frame = 0;  // From the innermost.
};

class Navigator {
 public:
  struct Arrival {
    std::string reason;  // As the Debug Adapter Protocol names it.
    std::string text{};
    i64 breakpoint = 0;
  };

  enum class Stride : u8 { instruction, instruction_over_calls, line, line_over_calls, out };

  Navigator(Timeline& timeline, DebugInfo& info, std::function<bool()> is_interrupted)
      : breakpoints(timeline, info),
        timeline_(timeline),
        info_(info),
        is_interrupted_(std::move(is_interrupted)) {}

  // After any of these the launch may have ended, and then the arrival means nothing.
  Arrival resume();
  Arrival step(Stride stride);
  Result<Arrival> resume_backwards();
  Result<Arrival> step_backwards(Stride stride);
  // To when that wave is where the present one is.
  Result<Arrival> visit(const WaveId& other);
  // Says which instruction last wrote the value. It ends where it began.
  Result<std::string> find_writer(const Value& value);

  [[nodiscard]] const FollowedWave& wave() const;
  [[nodiscard]] std::vector<Frame> stack() const;
  [[nodiscard]] Scope scope() const;
  // It keeps the lane if that is active.
  void focus_on(const FollowedWave& wave);

  Focus focus;
  std::vector<json::Object> wanted;
  Breakpoints breakpoints;

 private:
  using Test = std::function<bool(const FollowedWave&)>;
  using Line = std::tuple<std::string, unsigned, std::size_t>;  // With its frame's depth.
  enum class Heeds : u8 { nothing, own_breakpoints, all };

  Arrival run_until(const Test& arrives, Heeds heeds);
  Arrival arrive(Halt halt, const std::optional<Breakpoints::Hit>& hit);
  [[nodiscard]] Result<> check_can_rewind() const;
  // Shows the listener the launch from its start until the present.
  void survey(const Listener& listener);
  void go_to(Tick tick);
  // In the frame at that depth from the outermost, or else in the innermost.
  [[nodiscard]] std::optional<Line> line_of(const FollowedWave& wave, std::size_t depth) const;
  [[nodiscard]] std::optional<Line> line_begun_by(const FollowedWave& wave,
                                                  std::size_t depth) const;
  [[nodiscard]] bool has_come_to_position(const FollowedWave& wave) const;

  Timeline& timeline_;
  DebugInfo& info_;
  std::function<bool()> is_interrupted_;
};

}  // namespace wavekiln::observe
