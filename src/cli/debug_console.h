// gdb's commands, from a terminal, a script or an editor's console.
#pragma once

#include "cli/debuggee.h"

namespace wavekiln::cli {

class DebugConsole {
 public:
  explicit DebugConsole(Debuggee& debuggee) : debuggee_(debuggee) {}

  // Gives what is to be printed. It may leave the program running.
  Result<std::string> execute(std::string_view text);
  // What `display` has asked to see at each stop.
  std::string displays();
  static std::string help();

  bool has_quit = false;

 private:
  using Reply = Result<std::string>;
  struct Line {
    std::string command;
    std::string format;
    std::string argument;
  };
  struct Entry;

  static std::span<const Entry> entries();

  Reply ask(const Line& line);
  Reply move(const Line& line);
  Reply print(const Line& line);
  Reply display(const Line& line);
  Reply run(const Line& line);
  Reply add_breakpoint(const Line& line);
  Reply add_watchpoint(const Line& line);
  Reply change_breakpoints(const Line& line);
  Reply info(const Line& line);
  Reply end(const Line& line);
  Reply explain(const Line& line);

  Debuggee& debuggee_;
  std::vector<Line> displayed_;
  unsigned values_printed_ = 0;
};

}  // namespace wavekiln::cli
