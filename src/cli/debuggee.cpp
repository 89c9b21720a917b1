#include "cli/debuggee.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "cli/command.h"
#include "observe/debug/expression.h"
#include "observe/options.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

using observe::debug_error;
using observe::number_in;
using observe::text_in;

// How often it looks whether the program has exited.
constexpr int poll_milliseconds = 10;

void interrupt_all(const auto& launches) {
  for (const observe::Channel& launch : launches)
    launch.send(json::Object{{"command", "interrupt"}});
}

Diagnostic system_error(std::string_view what) {
  return {Status::system_error, "system-error", cat("cannot ", what, ": ", errno_text()),
          "check the path, and the limits on files and processes"};
}

}  // namespace

Result<> Debuggee::choose(const Words& arguments) {
  const auto dashes = std::ranges::find(arguments, "--");
  const bool is_kernel = std::any_of(arguments.begin(), dashes, is_option_of_launch);
  command_ = {is_kernel ? "launch" : "run"};
  append(command_, arguments);

  const auto commands = all_commands();
  Command* command = TRY(parse_command_line(commands, command_));
  const Description parsed = command != nullptr ? command->describe() : Description();
  const Words* program = parsed.command_line;
  if (command == nullptr || (program != nullptr && program->empty())) {
    return usage_error("there is nothing to debug",
                       "add -- PROGRAM [ARGS...], or a code object with --grid and --block");
  }
  const std::string file = program != nullptr
                               ? program->front()
                               : *std::get<std::string*>(parsed.options[0].destination);
  // A replay may bring its own code.
  const bool is_found = file_exists(file) ||
                        (is_kernel ? file.empty() : file_exists(find_program(file).value_or("")));
  if (!is_found) {
    return Diagnostic{Status::unreadable_input, "cannot-read",
                      cat("there is no file ", quote(file)), "check the path"};
  }
  command_.insert(command_.begin(), std::filesystem::read_symlink("/proc/self/exe"));
  return {};
}

Result<> Debuggee::start(const std::string& input) {
  kill();
  const Descriptor read_from(
      open(input.empty() ? "/dev/null" : input.c_str(), O_RDONLY | O_CLOEXEC));
  if (!read_from) return system_error("read " + quote(input));
  const std::string folder =
      std::filesystem::absolute(folder_.emplace(TRY(TemporaryFolder::create())) / "");
  listener_ = TRY(observe::Channel::listen(folder));
  std::array<Descriptor, 2> written;
  for (std::size_t stream = 0; on_output && stream < outputs_.size(); ++stream) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return system_error("make a pipe");
    outputs_[stream] = Descriptor(ends[0]);
    written[stream] = Descriptor(ends[1]);
    fcntl(ends[0], F_SETFL, O_NONBLOCK);
  }

  std::fflush(nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child < 0) return system_error("start a process");
  // In a group of its own, it does not get the Ctrl-C that is meant for the debugger.
  setpgid(child, child);
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(read_from.get(), STDIN_FILENO);
    if (on_output) dup2(written[0].get(), STDOUT_FILENO);
    if (on_output) dup2(written[1].get(), STDERR_FILENO);
    observe::Options{.folder = folder}.put_in_environment();
    setenv(observe::debugger_variable, folder.c_str(), /*overwrite=*/1);
    report(become(command_).to_string());
    std::_Exit(127);
  }
  child_ = child;
  state_ = State::running;
  has_launched_ = is_interrupting_ = false;
  for (auto& [number, breakpoint] : breakpoints) breakpoint.hits = 0;
  return {};
}

void Debuggee::kill() {
  if (child_ == 0) return;
  ::kill(-child_, SIGKILL);
  conclude(wait_for(child_));
}

Debuggee::Event Debuggee::conclude(int status) {
  for (std::size_t stream = 0; stream < outputs_.size(); ++stream) {
    while (pass_output(stream)) continue;
    outputs_[stream] = Descriptor();
  }
  child_ = 0;
  state_ = State::absent;
  launches_.clear();
  listener_ = Descriptor();
  folder_.reset();
  std::erase_if(breakpoints, [](const auto& entry) { return entry.second.watch.has_value(); });

  std::string text = has_launched_ ? "" : "No kernel ran on the emulator.\n";
  for (const auto& [number, breakpoint] : breakpoints) {
    if (breakpoint.is_placed || !breakpoint.is_enabled || !has_launched_) continue;
    text += cat("No kernel that ran has code for breakpoint ", number, ", ",
                quote(breakpoint.location), ". Lines need a build with -g.\n");
  }
  return {.text = cat(text, "The program exited with status ", status, '.'), .status = status};
}

Result<std::int64_t> Debuggee::add(Breakpoint breakpoint) {
  if (!breakpoint.condition.empty()) TRY(observe::check_expression(breakpoint.condition));
  breakpoints.emplace(++last_number_, std::move(breakpoint));
  return last_number_;
}

Result<> Debuggee::check_is_stopped() const {
  if (state_ == State::stopped) return {};
  return debug_error("no kernel is stopped", "set a breakpoint and use `run`, or use `start`");
}

Result<json::Object> Debuggee::ask(json::Object request) {
  TRY(check_is_stopped());
  stopped_->send(std::move(request));
  const std::optional<json::Object> answer = stopped_->receive();
  if (!answer || observe::flag_in(*answer, "has_ended")) {
    launches_.erase(stopped_);
    state_ = State::running;
    return debug_error("the launch has ended", "start again with `run`");
  }
  if (answer->get("error") == nullptr) return *answer;
  return debug_error(text_in(*answer, "error"), text_in(*answer, "fix"));
}

void Debuggee::send_move(Launch launch, json::Object request) {
  json::Array all;
  for (const auto& [number, breakpoint] : breakpoints) {
    if (!breakpoint.is_enabled) continue;
    json::Object one{{"number", number},
                     {"location", as_utf8(breakpoint.location)},
                     {"condition", as_utf8(breakpoint.condition)},
                     {"is_at_end", breakpoint.is_at_end}};
    if (breakpoint.watch) one["watch"] = json::Object(*breakpoint.watch);
    all.push_back(std::move(one));
  }
  request["breakpoints"] = std::move(all);
  was_continuing_ = text_in(request, "command") == "continue";
  std::fflush(stdout);
  launch->send(std::move(request));
}

Result<> Debuggee::move(json::Object request) {
  TRY(check_is_stopped());
  send_move(stopped_, std::move(request));
  state_ = State::running;
  return {};
}

void Debuggee::interrupt() {
  is_interrupting_ = true;
  interrupt_all(launches_);
}

void Debuggee::refresh_breakpoints() {
  if (state_ == State::running && was_continuing_) interrupt_all(launches_);
}

void Debuggee::accept_launch() {
  Descriptor socket(accept4(listener_.get(), nullptr, nullptr, SOCK_CLOEXEC));
  if (!socket) return;
  has_launched_ = true;
  const auto launch = launches_.emplace(launches_.end(), std::move(socket));
  launch->receive();
  send_move(launch, json::Object{{"command", "continue"}});
  if (is_interrupting_) interrupt();
}

void Debuggee::note_placed(const json::Object& answer) {
  const json::Array* placed = answer.getArray("placed");
  for (auto& [number, breakpoint] : breakpoints)
    breakpoint.is_placed |= placed != nullptr && llvm::is_contained(*placed, json::Value(number));
}

std::optional<Debuggee::Event> Debuggee::stop(Launch launch, const json::Object& answer) {
  Event event{"", text_in(answer, "reason"), number_in(answer, "thread"),
              number_in(answer, "breakpoint")};
  if (event.reason == "pause" && !is_interrupting_) {
    send_move(launch, json::Object{{"command", "continue"}});
    return std::nullopt;
  }
  std::string title = event.reason == "pause" ? "Interrupted, " : "";
  if (const auto hit = breakpoints.find(event.breakpoint); hit != breakpoints.end()) {
    Breakpoint& breakpoint = hit->second;
    ++breakpoint.hits;
    if (breakpoint.hits_to_ignore > 0 && was_continuing_) {
      --breakpoint.hits_to_ignore;
      send_move(launch, json::Object{{"command", "continue"}});
      return std::nullopt;
    }
    if (breakpoint.watch) {
      event.text = cat("Watchpoint ", hit->first, ": ", breakpoint.location, '\n');
    } else {
      title = cat("Breakpoint ", hit->first, ", ");
    }
    if (breakpoint.is_temporary) breakpoints.erase(hit);
  }
  if (const std::string text = text_in(answer, "text"); !text.empty()) event.text += text + '\n';
  event.text += title + text_in(answer, "where");
  if (answer.get("error") != nullptr)
    event.text = debug_error(text_in(answer, "error"), text_in(answer, "fix")).to_string();
  stopped_ = launch;
  state_ = State::stopped;
  is_interrupting_ = false;
  return event;
}

std::optional<Debuggee::Event> Debuggee::hear(Launch launch) {
  const std::optional<json::Object> answer = launch->receive();
  if (answer) note_placed(*answer);
  if (answer && !observe::flag_in(*answer, "has_ended")) return stop(launch, *answer);
  launches_.erase(launch);
  std::erase_if(breakpoints, [](const auto& entry) {
    const auto& watch = entry.second.watch;
    return watch && observe::flag_in(*watch, "ends_with_launch");
  });
  return std::nullopt;
}

bool Debuggee::pass_output(std::size_t stream) {
  if (!outputs_[stream]) return false;
  std::array<char, 1 << 16> block{};
  const ssize_t count = read(outputs_[stream].get(), block.data(), block.size());
  if (count > 0)
    on_output(stream == 0 ? "stdout" : "stderr", {block.data(), static_cast<std::size_t>(count)});
  if (count == 0) outputs_[stream] = Descriptor();
  return count > 0;
}

std::optional<Debuggee::Event> Debuggee::wait(int other) {
  while (true) {
    std::vector<pollfd> wanted;
    for (const int descriptor : {other, listener_.get(), outputs_[0].get(), outputs_[1].get()})
      wanted.push_back({descriptor, POLLIN, 0});
    for (const observe::Channel& launch : launches_)
      wanted.push_back({launch.descriptor(), POLLIN, 0});
    poll(wanted.data(), wanted.size(), poll_milliseconds);

    for (std::size_t stream = 0; stream < outputs_.size(); ++stream) pass_output(stream);
    for (auto launch = launches_.begin(); launch != launches_.end();) {
      const auto heard = launch++;
      if (!heard->is_ready()) continue;
      if (auto event = hear(heard)) return event;
    }
    if (wanted[1].revents != 0) accept_launch();
    if (int status = 0; launches_.empty() && waitpid(child_, &status, WNOHANG) == child_)
      return conclude(shell_status(status));
    if (wanted[0].revents != 0) return std::nullopt;
  }
}

}  // namespace wavekiln::cli
