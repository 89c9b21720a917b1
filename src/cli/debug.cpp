#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "cli/command.h"
#include "cli/debug_adapter.h"
#include "cli/debug_console.h"
#include "observe/ledger.h"
#include "observe/options.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

constexpr const char* prompt = "(wavekiln) ";

// libedit is opened only for a terminal, so that no other command pays for loading it.
class LineReader {
 public:
  LineReader() {
    void* library = is_terminal_ ? dlopen("libedit.so.2", RTLD_NOW) : nullptr;
    if (library == nullptr) return;
    read_line_ = reinterpret_cast<decltype(read_line_)>(dlsym(library, "readline"));
    add_history_ = reinterpret_cast<decltype(add_history_)>(dlsym(library, "add_history"));
    std::setlocale(LC_CTYPE, "");
  }

  // Empty at the end of the input. At a terminal, an empty line repeats the last.
  std::optional<std::string> read() {
    std::optional<std::string> line = read_line_ != nullptr ? edit() : read_plainly();
    if (!is_terminal_ || !line) return line;
    if (trim(*line).empty()) return is_repeatable(last_) ? last_ : "";
    if (add_history_ != nullptr) add_history_(line->c_str());
    return last_ = *line;
  }

 private:
  static bool is_repeatable(std::string_view line) {
    return line != "r" && !line.starts_with("ru") && !line.starts_with("sta");
  }

  [[nodiscard]] std::optional<std::string> edit() const {
    errno = 0;
    const std::unique_ptr<char, decltype(&std::free)> line(read_line_(prompt), std::free);
    if (line) return line.get();
    print("");
    // Ctrl-C drops the line.
    return errno == EINTR ? std::optional("#") : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> read_plainly() const {
    if (is_terminal_) print_part(prompt);
    std::fflush(stdout);
    std::string line;
    return std::getline(std::cin, line) ? std::optional(line) : std::nullopt;
  }

  bool is_terminal_ = isatty(STDIN_FILENO) != 0;
  char* (*read_line_)(const char*) = nullptr;
  int (*add_history_)(const char*) = nullptr;
  std::string last_;
};

// Ctrl-C becomes a byte in this pipe, which can be waited for together with the program.
std::array<int, 2> interrupts{-1, -1};

void catch_interrupts() {
  if (pipe2(interrupts.data(), O_CLOEXEC | O_NONBLOCK) != 0) return;
  std::signal(SIGINT, [](int /*signal*/) { std::ignore = write(interrupts[1], "", 1); });
}

bool take_interrupts() {
  std::array<char, 256> bytes{};
  return read(interrupts[0], bytes.data(), bytes.size()) > 0;
}

void show(const std::string& text) {
  if (!text.empty()) print(text);
}

class Debug final : public Command {
 public:
  Description describe() override {
    return {"debug",
            "Step through kernels on the emulator, forwards and backwards, with gdb's commands",
            {},
            "",
            &arguments_,
            /*parses_its_own_options=*/true};
  }

  Result<> run() override {
    const auto find = [&](std::string_view option) {
      const auto end = std::ranges::find(arguments_, "--");
      const auto found = std::find(arguments_.begin(), end, option);
      return found != end ? found : arguments_.end();
    };
    if (find("--help") != arguments_.end() || find("-h") != arguments_.end()) return explain();
    observe::note_gap(observe::Options::from_environment().folder, "it started `debug`");
    if (const auto option = find("--dap"); option != arguments_.end()) {
      arguments_.erase(option);
      return serve_debug_adapter(arguments_);
    }

    Debuggee debuggee;
    TRY(debuggee.choose(arguments_));
    DebugConsole console(debuggee);
    LineReader reader;
    catch_interrupts();
    while (!console.has_quit) {
      const std::optional<std::string> line = reader.read();
      if (!line) break;
      const Result<std::string> reply = console.execute(*line);
      reply ? show(reply.value()) : report(reply.error().to_string());
      if (debuggee.state() != Debuggee::State::running) continue;
      wait_for_stop(debuggee);
      show(console.displays());
    }
    return {};
  }

 private:
  static void wait_for_stop(Debuggee& debuggee) {
    take_interrupts();
    for (bool was_interrupted = false;; was_interrupted = true) {
      if (const auto event = debuggee.wait(interrupts[0])) {
        const bool is_refusal = event->reason.empty() && !event->status;
        return is_refusal ? report(event->text) : print(event->text);
      }
      take_interrupts();
      if (was_interrupted) {
        debuggee.kill();
        return print("The program was killed.");
      }
      debuggee.interrupt();
    }
  }

  Result<> explain() {
    print(cat(describe().summary, R"(

Usage: wavekiln debug [OPTIONS] -- PROGRAM [ARGS...]     with the options of `run`
       wavekiln debug FILE --grid N --block N [OPTIONS]  with those of `launch`
       wavekiln debug --dap                              for an editor

It reads commands from stdin, and ends with them. Build with -g for lines and variables. It stops at
a fault, and with --check at each finding.

Commands:
)",
              DebugConsole::help()));
    return {};
  }

  Words arguments_;
};

}  // namespace

std::unique_ptr<Command> debug_command() { return std::make_unique<Debug>(); }

}  // namespace wavekiln::cli
