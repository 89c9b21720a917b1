#include "cli/debug_adapter.h"

#include <llvm/ADT/StringExtras.h>
#include <unistd.h>

#include <filesystem>

#include "cli/command.h"
#include "cli/debug_console.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

using observe::debug_error;
using observe::flag_in;
using observe::number_in;
using observe::objects_in;
using observe::text_in;
using Body = Result<json::Object>;

constexpr std::size_t longest_message = 64 << 20;

// Each has a header with its length.
class Messages {
 public:
  [[nodiscard]] bool has_unread() const { return !unread_.empty(); }

  // Waits. Empty at the end of the input.
  Result<std::optional<json::Object>> receive() {
    while (true) {
      if (const std::size_t end = unread_.find("\r\n\r\n"); end != std::string::npos) {
        const llvm::StringRef field =
            llvm::StringRef(unread_).take_front(end).split("Content-Length:").second;
        const auto length = parse_number<std::size_t>(field.split('\r').first.trim());
        if (!length || *length > longest_message) return malformed();
        if (unread_.size() >= end + 4 + *length) {
          const auto message =
              observe::parse_object(std::string_view(unread_).substr(end + 4, *length));
          unread_.erase(0, end + 4 + *length);
          if (!message) return malformed();
          return message;
        }
      }
      std::array<char, 1 << 14> block{};
      const ssize_t count = read(STDIN_FILENO, block.data(), block.size());
      if (count == 0 || (count < 0 && errno != EINTR)) return std::optional<json::Object>();
      unread_.append(block.data(), std::max<ssize_t>(count, 0));
      if (unread_.size() > 2 * longest_message) return malformed();
    }
  }

  void send(json::Object message) {
    message["seq"] = ++sent_;
    const std::string text = observe::to_text(std::move(message));
    print_part(cat("Content-Length: ", text.size(), "\r\n\r\n", text));
    std::fflush(stdout);
  }

 private:
  static Diagnostic malformed() {
    return usage_error("the input is not a message of the Debug Adapter Protocol",
                       "let an editor start `wavekiln debug --dap`");
  }

  std::string unread_;
  std::int64_t sent_ = 0;
};

Words words_in(const json::Object& object, llvm::StringRef key) {
  Words words;
  if (const json::Array* items = object.getArray(key)) {
    for (const json::Value& item : *items) words.push_back(item.getAsString().value_or("").str());
  }
  return words;
}

class Adapter {
 public:
  explicit Adapter(Words arguments) : default_arguments_(std::move(arguments)) {
    debuggee_.on_output = [this](const char* stream, std::string_view text) {
      output(stream, text);
    };
  }

  Result<> run() {
    while (!console_.has_quit) {
      if (debuggee_.state() == Debuggee::State::running && !messages_.has_unread()) {
        if (const auto happened = debuggee_.wait(STDIN_FILENO)) {
          announce(*happened);
          continue;
        }
      }
      const std::optional<json::Object> request = TRY(messages_.receive());
      if (!request) break;
      if (text_in(*request, "type") == "request") respond(*request);
    }
    return {};
  }

 private:
  void event(const char* name, json::Object body = json::Object()) {
    messages_.send(json::Object{{"type", "event"}, {"event", name}, {"body", std::move(body)}});
  }

  void output(const char* category, std::string_view text) {
    event("output", json::Object{{"category", category}, {"output", as_utf8(text)}});
  }

  void announce(const Debuggee::Event& happened) {
    handles_.clear();
    if (happened.reason != "step") output("console", happened.text + '\n');
    if (happened.status) {
      event("exited", json::Object{{"exitCode", *happened.status}});
      return event("terminated");
    }
    if (happened.thread != 0) thread_ = happened.thread;
    const bool is_entry = std::exchange(stops_on_entry_, false);
    json::Object body{{"reason", is_entry                  ? "entry"
                                 : happened.reason.empty() ? "step"
                                                           : happened.reason},
                      {"threadId", thread_},
                      {"allThreadsStopped", true}};
    if (happened.reason == "exception") body["text"] = happened.text;
    if (happened.breakpoint != 0 && !is_entry)
      body["hitBreakpointIds"] = json::Array{happened.breakpoint};
    event("stopped", std::move(body));
  }

  void respond(const json::Object& request) {
    const std::string command = text_in(request, "command");
    arguments_ = observe::object_in(request, "arguments");
    Body body = serve(command);
    json::Object response{{"type", "response"},
                          {"request_seq", number_in(request, "seq")},
                          {"command", command},
                          {"success", static_cast<bool>(body)}};
    if (body) {
      response["body"] = std::move(body).value();
    } else {
      response["message"] = as_utf8(cat(body.error().message, "; ", body.error().fix));
    }
    messages_.send(std::move(response));
    if (command == "initialize") event("initialized");
    if (command == "terminate") event("terminated");
  }

  Body serve(const std::string& command) {
    static const std::map<std::string, Body (Adapter::*)()> handlers{
        {"launch", &Adapter::launch},
        {"configurationDone", &Adapter::finish_configuration},
        {"setBreakpoints", &Adapter::set_line_breakpoints},
        {"setFunctionBreakpoints", &Adapter::set_function_breakpoints},
        {"dataBreakpointInfo", &Adapter::describe_data},
        {"setDataBreakpoints", &Adapter::set_data_breakpoints},
        {"threads", &Adapter::threads},
        {"stackTrace", &Adapter::stack_trace},
        {"scopes", &Adapter::scopes},
        {"variables", &Adapter::variables},
        {"evaluate", &Adapter::evaluate}};
    if (const auto found = handlers.find(command); found != handlers.end())
      return (this->*found->second)();

    // By line, and by instruction.
    static const std::map<std::string, std::array<const char*, 2>> moves{
        {"continue", {"continue", "continue"}},
        {"next", {"next", "nexti"}},
        {"stepIn", {"step", "stepi"}},
        {"stepOut", {"finish", "finish"}},
        {"stepBack", {"reverse-next", "reverse-stepi"}},
        {"reverseContinue", {"reverse-continue", "reverse-continue"}}};
    if (const auto found = moves.find(command); found != moves.end()) {
      json::Object request{
          {"command", found->second[text_in(arguments_, "granularity") == "instruction" ? 1 : 0]}};
      if (command != "continue") request["thread"] = number_in(arguments_, "threadId");
      if (command != "continue") request["frame"] = 0;
      TRY(debuggee_.move(std::move(request)));
      return json::Object{{"allThreadsContinued", true}};
    }

    if (command == "initialize") return capabilities();
    if (command == "pause") {
      debuggee_.interrupt();
    } else if (command == "disconnect" || command == "terminate") {
      debuggee_.kill();
      console_.has_quit = command == "disconnect";
    } else if (command != "setExceptionBreakpoints") {
      return debug_error(cat("the request ", quote(command), " is not supported"),
                         "use the debug console");
    }
    return json::Object();
  }

  static json::Object capabilities() {
    json::Object all;
    for (const char* name : {"ConfigurationDoneRequest", "FunctionBreakpoints",
                             "ConditionalBreakpoints", "DataBreakpoints", "EvaluateForHovers",
                             "StepBack", "SteppingGranularity", "TerminateRequest"}) {
      all[cat("supports", name)] = true;
    }
    return all;
  }

  Body launch() {
    const std::string folder = text_in(arguments_, "cwd");
    if (!folder.empty() && chdir(folder.c_str()) != 0)
      return debug_error(cat("cannot enter ", quote(folder), ": ", errno_text()),
                         "correct \"cwd\"");
    for (const auto& [name, value] : observe::object_in(arguments_, "env"))
      setenv(name.str().c_str(), value.getAsString().value_or("").str().c_str(), /*overwrite=*/1);

    Words words = words_in(arguments_, "options");
    const std::string program = text_in(arguments_, "program");
    if (const std::string device = text_in(arguments_, "device"); !device.empty())
      append(words, {"--device", device});
    if (program.empty()) {
      append(words, default_arguments_);
    } else {
      Words rest = words_in(arguments_, "args");
      const bool is_kernel =
          std::ranges::any_of(words, is_option_of_launch) ||
          (std::ranges::any_of(rest, is_option_of_launch) && access(program.c_str(), X_OK) != 0);
      if (!is_kernel) words.emplace_back("--");
      words.push_back(program);
      append(words, rest);
    }
    TRY(debuggee_.choose(words));
    stops_on_entry_ = flag_in(arguments_, "stopOnEntry");
    is_launched_ = true;
    return start_if_ready();
  }

  Body finish_configuration() {
    is_configured_ = true;
    return start_if_ready();
  }

  // Editors send the two requests in either order.
  Body start_if_ready() {
    if (is_launched_ && is_configured_) TRY(console_.execute(stops_on_entry_ ? "start" : "run"));
    return json::Object();
  }

  // Each request replaces those that the last one of its kind had set.
  Body replace_breakpoints(const std::string& kind, auto make) {
    for (const std::int64_t number : std::exchange(breakpoints_[kind], {}))
      debuggee_.breakpoints.erase(number);
    json::Array answers;
    for (const json::Object& wanted : objects_in(arguments_, "breakpoints")) {
      Breakpoint breakpoint = make(wanted);
      breakpoint.condition = text_in(wanted, "condition");
      const Result<std::int64_t> number = debuggee_.add(std::move(breakpoint));
      json::Object answer{{"verified", static_cast<bool>(number)}};
      if (number) answer["id"] = breakpoints_[kind].emplace_back(number.value());
      if (!number) answer["message"] = as_utf8(number.error().message);
      if (const json::Value* line = wanted.get("line")) answer["line"] = *line;
      answers.push_back(std::move(answer));
    }
    debuggee_.refresh_breakpoints();
    return json::Object{{"breakpoints", std::move(answers)}};
  }

  Body set_line_breakpoints() {
    const std::string path = text_in(observe::object_in(arguments_, "source"), "path");
    return replace_breakpoints("in " + path, [&](const json::Object& wanted) {
      return Breakpoint{cat(path, ':', number_in(wanted, "line"))};
    });
  }

  Body set_function_breakpoints() {
    return replace_breakpoints("functions", [](const json::Object& wanted) {
      return Breakpoint{text_in(wanted, "name")};
    });
  }

  Body describe_data() {
    const std::string name = text_in(arguments_, "name");
    const std::int64_t parent = number_in(arguments_, "variablesReference");
    json::Object request = handle(parent != 0 ? parent : number_in(arguments_, "frameId"));
    request["argument"] = name;
    if (parent != 0) {
      for (const json::Object& sibling :
           objects_in(TRY(debuggee_.ask(handle(parent))), "variables")) {
        if (text_in(sibling, "name") == name)
          request["argument"] = text_in(sibling, "evaluateName");
      }
    }
    request["command"] = "watch";
    Body watch = debuggee_.ask(request);
    if (!watch) return json::Object{{"dataId", nullptr}, {"description", watch.error().message}};
    watch.value()["name"] = name;
    return json::Object{{"dataId", observe::to_text(watch.value())},
                        {"description", name},
                        {"accessTypes", json::Array{"write"}}};
  }

  Body set_data_breakpoints() {
    return replace_breakpoints("data", [](const json::Object& wanted) {
      const json::Object watch =
          observe::parse_object(text_in(wanted, "dataId")).value_or(json::Object());
      return Breakpoint{.location = text_in(watch, "name"), .watch = watch, .is_placed = true};
    });
  }

  Body threads() {
    // An editor needs some thread to offer its pause button for.
    if (debuggee_.state() != Debuggee::State::stopped)
      return json::Object{{"threads", json::Array{json::Object{{"id", thread_}, {"name", "GPU"}}}}};
    return json::Object{
        {"threads", TRY(debuggee_.ask(json::Object{{"command", "waves"}}))["threads"]}};
  }

  // The protocol knows frames and lists of variables by numbers, which last until the next stop.
  // Each stands for the request that gets it.
  std::int64_t add_handle(json::Object request, const std::string& command = "",
                          const std::string& argument = "") {
    request["command"] = command;
    request["argument"] = argument;
    handles_.push_back(std::move(request));
    return std::ssize(handles_);
  }

  [[nodiscard]] json::Object handle(std::int64_t number) const {
    return number >= 1 && number <= std::ssize(handles_) ? handles_[number - 1]
                                                         : json::Object{{"command", "locals"}};
  }

  Body stack_trace() {
    const std::int64_t thread = number_in(arguments_, "threadId");
    const std::vector<json::Object> all = objects_in(
        TRY(debuggee_.ask(json::Object{{"command", "backtrace"}, {"thread", thread}})), "frames");
    const std::int64_t levels = number_in(arguments_, "levels");
    json::Array frames;
    for (std::size_t depth = number_in(arguments_, "startFrame");
         depth < all.size() && (levels == 0 || std::ssize(frames) < levels); ++depth) {
      const std::filesystem::path file = text_in(all[depth], "file");
      json::Object frame{{"id", add_handle(json::Object{{"thread", thread}, {"frame", depth}})},
                         {"name", text_in(all[depth], file.empty() ? "instruction" : "name")},
                         {"line", number_in(all[depth], "line")},
                         {"column", number_in(all[depth], "column")}};
      if (!file.empty())
        frame["source"] = json::Object{{"name", file.filename().string()}, {"path", file.string()}};
      frames.push_back(std::move(frame));
    }
    return json::Object{{"stackFrames", std::move(frames)}, {"totalFrames", all.size()}};
  }

  Body scopes() {
    const json::Object frame = handle(number_in(arguments_, "frameId"));
    const auto scope = [&](const char* name, const char* command, const char* argument) {
      return json::Object{{"name", name},
                          {"variablesReference", add_handle(frame, command, argument)},
                          {"expensive", false}};
    };
    return json::Object{
        {"scopes", json::Array{scope("Locals", "locals", ""), scope("Arguments", "args", ""),
                               scope("Scalar registers", "registers", ""),
                               scope("Vector registers", "registers", "vector")}}};
  }

  json::Object with_reference(json::Object variable, const json::Object& frame) {
    const bool has_children = flag_in(variable, "has_children");
    variable.erase("has_children");
    variable.erase("placed");
    variable["variablesReference"] =
        has_children ? add_handle(frame, "children", text_in(variable, "evaluateName")) : 0;
    return variable;
  }

  Body variables() {
    const json::Object request = handle(number_in(arguments_, "variablesReference"));
    json::Array all;
    for (const json::Object& variable : objects_in(TRY(debuggee_.ask(request)), "variables"))
      all.push_back(with_reference(variable, request));
    return json::Object{{"variables", std::move(all)}};
  }

  // The console takes an expression, or else any command.
  Body evaluate() {
    const std::string text = text_in(arguments_, "expression");
    json::Object request = handle(number_in(arguments_, "frameId"));
    request["command"] = "print";
    request["argument"] = text;
    Body value = debuggee_.ask(request);
    if (value) {
      json::Object result = with_reference(value.value(), request);
      result["result"] = text_in(result, "value");
      return result;
    }
    if (text_in(arguments_, "context") != "repl") return value;
    const std::string printed = TRY(console_.execute(text));
    if (text.starts_with("lane"))
      event("invalidated", json::Object{{"areas", json::Array{"variables"}}});
    return json::Object{{"result", as_utf8(printed)}, {"variablesReference", 0}};
  }

  Words default_arguments_;
  Messages messages_;
  json::Object arguments_;
  std::map<std::string, std::vector<std::int64_t>> breakpoints_;
  std::vector<json::Object> handles_;
  std::int64_t thread_ = 1;
  bool is_launched_ = false;
  bool is_configured_ = false;
  bool stops_on_entry_ = false;
  Debuggee debuggee_;
  DebugConsole console_{debuggee_};
};

}  // namespace

Result<> serve_debug_adapter(const Words& arguments) { return Adapter(arguments).run(); }

}  // namespace wavekiln::cli
