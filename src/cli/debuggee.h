// The program under `wavekiln debug`, and its breakpoints. The console and the editors' adapter
// both work through this.
#pragma once

#include <functional>
#include <list>
#include <map>

#include "observe/debug/channel.h"
#include "support/program.h"
#include "support/temporary_folder.h"

namespace wavekiln::cli {

namespace json = llvm::json;

// Whether that option shows the arguments to be those of `launch`, and not of `run`.
inline bool is_option_of_launch(std::string_view word) {
  return word.starts_with("--grid") || word == "--replay" || word.starts_with("--replay=");
}

struct Breakpoint {
  std::string location;  // For a watchpoint, its expression.
  std::string condition{};
  bool is_temporary = false;
  bool is_at_end = false;
  std::optional<json::Object> watch{};
  bool is_enabled = true;
  bool is_placed = false;  // Some kernel has had code for it.
  unsigned hits = 0;
  unsigned hits_to_ignore = 0;
};

class Debuggee {
 public:
  // The program has stopped, or has exited.
  struct Event {
    std::string text;
    std::string reason{};  // As the Debug Adapter Protocol names it. Empty if a move was refused.
    std::int64_t thread = 0;
    std::int64_t breakpoint = 0;
    std::optional<int> status{};
  };

  enum class State : std::uint8_t { absent, running, stopped };

  Debuggee() = default;
  Debuggee(const Debuggee&) = delete;
  Debuggee& operator=(const Debuggee&) = delete;
  ~Debuggee() { kill(); }

  // Takes the arguments of `run` or of `launch`.
  Result<> choose(const Words& arguments);
  // It ends the last run first. With no `input` the program reads nothing.
  Result<> start(const std::string& input = "");
  void kill();

  [[nodiscard]] State state() const { return state_; }
  // For a stopped program: a question, and a move, after which it is running.
  Result<json::Object> ask(json::Object request);
  Result<> move(json::Object request);
  // For a running one. It stops in the kernel that is running, or else in the next.
  void interrupt();
  // Tells a running kernel of changes to the breakpoints.
  void refresh_breakpoints();
  // Empty if the wait has ended early, because `other` can be read.
  std::optional<Event> wait(int other);

  Result<std::int64_t> add(Breakpoint breakpoint);

  std::map<std::int64_t, Breakpoint> breakpoints;
  // If set, it gets what the program prints, with "stdout" or "stderr".
  std::function<void(const char* stream, std::string_view text)> on_output;

 private:
  using Launch = std::list<observe::Channel>::iterator;

  [[nodiscard]] Result<> check_is_stopped() const;
  void send_move(Launch launch, json::Object request);
  void accept_launch();
  std::optional<Event> hear(Launch launch);
  std::optional<Event> stop(Launch launch, const json::Object& answer);
  void note_placed(const json::Object& answer);
  // False at the end of the stream.
  bool pass_output(std::size_t stream);
  Event conclude(int status);

  Words command_;
  std::optional<TemporaryFolder> folder_;
  Descriptor listener_;
  std::array<Descriptor, 2> outputs_;
  pid_t child_ = 0;
  State state_ = State::absent;
  // A launch that waits for another runs beside it.
  std::list<observe::Channel> launches_;
  Launch stopped_;
  bool is_interrupting_ = false;
  bool was_continuing_ = false;
  bool has_launched_ = false;
  std::int64_t last_number_ = 0;
};

}  // namespace wavekiln::cli
