#include "cli/debug_console.h"

#include <llvm/ADT/StringExtras.h>

#include "observe/debug/expression.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

using llvm::StringRef;
using observe::debug_error;
using observe::text_in;

// The first word, and the rest.
std::pair<std::string, std::string> cut_word(StringRef text) {
  const auto [word, rest] = llvm::getToken(text);
  return {word.str(), rest.trim().str()};
}

// From "k.hip:12 group 1,0 lane 3 if i > 5".
Result<Breakpoint> parse_breakpoint(const std::string& text) {
  Breakpoint breakpoint;
  std::vector<std::string> conditions;
  for (std::string rest = text; !rest.empty();) {
    std::string word;
    std::tie(word, rest) = cut_word(rest);
    if (word == "if") {
      TRY(observe::check_expression(rest));
      conditions.push_back(conditions.empty() ? rest : cat('(', rest, ')'));
      break;
    }
    if (breakpoint.location.empty() || (word != "group" && word != "wave" && word != "lane")) {
      breakpoint.location += (breakpoint.location.empty() ? "" : " ") + word;
      continue;
    }
    std::string numbers;
    std::tie(numbers, rest) = cut_word(rest);
    std::vector<std::string_view> items = split(numbers, ',');
    const std::size_t count = word == "group" ? 3 : 1;
    if (numbers.empty() || items.size() > count || !std::ranges::all_of(items, [](auto item) {
          return parse_number<unsigned>(item).has_value();
        })) {
      return debug_error(cat(quote(numbers), " is no ", word),
                         "write group X,Y,Z, wave N or lane N");
    }
    items.resize(count, "0");
    for (std::size_t axis = 0; axis < count; ++axis)
      conditions.push_back(
          cat('$', count == 3 ? cat("blockIdx.", "xyz"[axis]) : word, " == ", items[axis]));
  }
  breakpoint.condition = join(conditions, " && ");
  return breakpoint;
}

std::string describe(std::int64_t number, const Breakpoint& breakpoint) {
  return cat(breakpoint.watch ? "Watchpoint " : "Breakpoint ", number,
             breakpoint.watch ? ": " : " at ",
             breakpoint.is_at_end          ? "the end of each launch"
             : breakpoint.location.empty() ? "the start of a kernel"
                                           : printable(breakpoint.location),
             breakpoint.condition.empty() ? "" : " if " + printable(breakpoint.condition));
}

}  // namespace

struct DebugConsole::Entry {
  std::string_view name;
  std::string_view short_name;
  std::string_view arguments;
  std::string_view help;
  Reply (DebugConsole::*handler)(const Line&);
};

std::span<const DebugConsole::Entry> DebugConsole::entries() {
  using Self = DebugConsole;
  static constexpr auto all = std::to_array<Entry>({
      {"run", "r", "[< FILE]", "Start the program", &Self::run},
      {"start", "", "[< FILE]", "The same, and stop at the first kernel", &Self::run},
      {"break", "b", "PLACE [if COND]", "Stop at FILE:LINE, NAME, NAME+OFFSET or *ADDRESS",
       &Self::add_breakpoint},
      {"tbreak", "tb", "PLACE [if COND]", "The same, once", &Self::add_breakpoint},
      {"catch", "", "start|end", "Stop at the start or the end of each launch",
       &Self::add_breakpoint},
      {"watch", "", "EXPR [if COND]", "Stop when that register, LDS or memory changes",
       &Self::add_watchpoint},
      {"condition", "", "N [COND]", "Change a breakpoint's condition", &Self::change_breakpoints},
      {"ignore", "", "N COUNT", "Pass it so many times", &Self::change_breakpoints},
      {"delete", "d", "[N...]", "Remove breakpoints", &Self::change_breakpoints},
      {"disable", "dis", "[N...]", "Switch them off", &Self::change_breakpoints},
      {"enable", "", "[N...]", "Switch them on", &Self::change_breakpoints},
      {"continue", "c", "", "Go on", &Self::move},
      {"step", "s", "[N]", "Run the lane to its next line", &Self::move},
      {"next", "n", "[N]", "The same, over calls", &Self::move},
      {"stepi", "si", "[N]", "Run one instruction of the wave", &Self::move},
      {"nexti", "ni", "[N]", "The same, over calls", &Self::move},
      {"finish", "fin", "", "Run until the function returns", &Self::move},
      {"reverse-continue", "rc", "", "Go back to the last breakpoint or change", &Self::move},
      {"reverse-step", "rs", "[N]", "Go back a line", &Self::move},
      {"reverse-next", "rn", "[N]", "The same, over calls", &Self::move},
      {"reverse-stepi", "rsi", "[N]", "Go back an instruction", &Self::move},
      {"reverse-nexti", "rni", "[N]", "The same, over calls", &Self::move},
      {"reverse-finish", "", "", "Go back to the function's call", &Self::move},
      {"group", "", "X,Y,Z", "Go to when that workgroup is at this instruction", &Self::move},
      {"wave", "", "N", "The same for another wave of this workgroup", &Self::move},
      {"thread", "t", "N", "Look at a wave of `info waves` where it is now", &Self::ask},
      {"lane", "", "N", "Look at another lane", &Self::ask},
      {"backtrace", "bt", "", "List the calls that are under way", &Self::ask},
      {"where", "", "", "The same", &Self::ask},
      {"frame", "f", "[N]", "Look at one of them", &Self::ask},
      {"up", "", "[N]", "Look at the caller", &Self::ask},
      {"down", "", "[N]", "Look at the callee", &Self::ask},
      {"print", "p", "[/F] EXPR", "Show a value; F is x, d, u, o, t, c, f, h (f16) or b (bf16)",
       &Self::print},
      {"display", "", "[/F] EXPR", "Show it at every stop", &Self::display},
      {"undisplay", "", "", "Stop showing those", &Self::display},
      {"whatis", "", "EXPR", "Show its type", &Self::ask},
      {"x", "", "[/NFU] ADDRESS", "Show memory, as in x/8fw $lds", &Self::ask},
      {"tile", "", "A|B|C|D", "Show a matrix of the last matrix instruction", &Self::ask},
      {"who", "", "EXPR", "Name the instruction, wave and lane that last wrote it", &Self::ask},
      {"info", "i", "TOPIC", "Show locals, args, registers [/F] [NAME...], waves or breakpoints",
       &Self::info},
      {"list", "l", "[LINE]", "Show the source", &Self::ask},
      {"disassemble", "", "", "Show the instructions around this one", &Self::ask},
      {"kill", "", "", "End the program", &Self::end},
      {"quit", "q", "", "End the debugger", &Self::end},
      {"help", "h", "", "Show this list", &Self::explain},
  });
  return all;
}

std::string DebugConsole::help() {
  std::vector<std::string> lines;
  for (const Entry& entry : entries()) {
    lines.push_back(cat("  ",
                        padded(cat(entry.name, entry.short_name.empty() ? "" : ", ",
                                   entry.short_name, ' ', entry.arguments),
                               28),
                        entry.help));
  }
  return join(lines, "\n");
}

Result<std::string> DebugConsole::execute(std::string_view text) {
  StringRef rest = StringRef(text).trim();
  if (rest.empty() || rest.starts_with('#')) return std::string();
  const std::string word =
      rest.take_until([](char next) { return llvm::isSpace(next) || next == '/'; }).str();
  rest = rest.drop_front(word.size()).ltrim();

  std::vector<std::string> names;
  std::vector<const Entry*> matches;
  for (const Entry& entry : entries()) {
    names.emplace_back(entry.name);
    if (entry.name == word || (entry.short_name == word && !word.empty())) {
      matches = {&entry};
      break;
    }
    if (entry.name.starts_with(word)) matches.push_back(&entry);
  }
  if (matches.size() != 1) {
    const auto guess = nearest(word, names, 2);
    return debug_error(
        cat(matches.empty() ? "there is no command " : "several commands start with ", quote(word)),
        guess ? cat("did you mean ", *guess, '?') : "see `help`");
  }
  const Entry& entry = *matches.front();
  Line line{std::string(entry.name), "", rest.str()};
  if (entry.arguments.starts_with("[/") && rest.consume_front("/"))
    std::tie(line.format, line.argument) = cut_word(rest);
  if (entry.arguments.empty() && !line.argument.empty())
    return debug_error(cat('`', entry.name, "` takes no argument"), "see `help`");
  return (this->*entry.handler)(line);
}

DebugConsole::Reply DebugConsole::ask(const Line& line) {
  const json::Object answer = TRY(
      debuggee_.ask(json::Object{{"command", line.command == "where" ? "backtrace" : line.command},
                                 {"format", as_utf8(line.format)},
                                 {"argument", as_utf8(line.argument)}}));
  return text_in(answer, line.command == "print" ? "value" : "text");
}

DebugConsole::Reply DebugConsole::move(const Line& line) {
  const bool is_counted =
      line.command != "group" && line.command != "wave" && !line.argument.empty();
  const unsigned count = is_counted ? parse_number<unsigned>(line.argument).value_or(0) : 1;
  if (count == 0)
    return debug_error(cat(quote(line.argument), " is no count"), "give one from 1 up");
  TRY(debuggee_.move(json::Object{
      {"command", line.command}, {"argument", as_utf8(line.argument)}, {"count", count}}));
  return std::string();
}

DebugConsole::Reply DebugConsole::print(const Line& line) {
  const std::string value = TRY(ask(line));
  return cat('$', ++values_printed_, " = ", value);
}

DebugConsole::Reply DebugConsole::display(const Line& line) {
  if (line.command == "undisplay") displayed_.clear();
  if (!line.argument.empty()) {
    TRY(observe::check_expression(line.argument));
    displayed_.push_back({"print", line.format, line.argument});
  }
  return displays();
}

std::string DebugConsole::displays() {
  std::vector<std::string> lines;
  for (const Line& line : displayed_) {
    if (const Reply value = ask(line)) lines.push_back(cat(line.argument, " = ", value.value()));
  }
  return join(lines, "\n");
}

DebugConsole::Reply DebugConsole::run(const Line& line) {
  if (!line.argument.empty() && !line.argument.starts_with('<'))
    return debug_error("`run` takes only < FILE",
                       "give the program's arguments to `wavekiln debug`");
  TRY(debuggee_.start(StringRef(line.argument).ltrim("< ").str()));
  if (line.command == "start") TRY(debuggee_.add({.is_temporary = true, .is_placed = true}));
  return std::string();
}

DebugConsole::Reply DebugConsole::add_breakpoint(const Line& line) {
  Breakpoint breakpoint = TRY(parse_breakpoint(line.argument));
  if (line.command == "catch") {
    if (line.argument != "start" && line.argument != "end")
      return debug_error("`catch` takes start or end",
                         "faults and findings always stop the program");
    breakpoint = {.is_at_end = line.argument == "end"};
  } else if (breakpoint.location.empty()) {
    const json::Object here = TRY(
        debuggee_.ask(json::Object{{"command", "print"}, {"argument", "$pc"}, {"format", "x"}}));
    breakpoint.location = '*' + text_in(here, "value");
  }
  breakpoint.is_temporary = line.command == "tbreak";
  return describe(TRY(debuggee_.add(breakpoint)), breakpoint);
}

DebugConsole::Reply DebugConsole::add_watchpoint(const Line& line) {
  const auto [expression, condition] = StringRef(line.argument).split(" if ");
  const Breakpoint watchpoint{
      .location = expression.str(),
      .condition = condition.str(),
      .watch =
          TRY(debuggee_.ask(json::Object{{"command", "watch"}, {"argument", as_utf8(expression)}})),
      .is_placed = true};
  return describe(TRY(debuggee_.add(watchpoint)), watchpoint);
}

DebugConsole::Reply DebugConsole::change_breakpoints(const Line& line) {
  auto& all = debuggee_.breakpoints;
  const bool takes_one = line.command == "condition" || line.command == "ignore";
  std::vector<std::int64_t> numbers;
  std::string rest = line.argument;
  while (takes_one ? numbers.empty() : !rest.empty()) {
    std::string word;
    std::tie(word, rest) = cut_word(rest);
    numbers.push_back(parse_number<std::int64_t>(word).value_or(0));
    if (!all.contains(numbers.back()))
      return debug_error(cat("there is no breakpoint ", quote(word)), "see `info breakpoints`");
  }
  if (numbers.empty()) llvm::append_range(numbers, llvm::make_first_range(all));

  for (const std::int64_t number : numbers) {
    if (line.command == "delete") {
      all.erase(number);
    } else if (line.command == "condition") {
      if (!rest.empty()) TRY(observe::check_expression(rest));
      all[number].condition = rest;
    } else if (line.command == "ignore") {
      const auto count = parse_number<unsigned>(rest);
      if (!count) return debug_error(cat(quote(rest), " is no count"), "write ignore N COUNT");
      all[number].hits_to_ignore = *count;
    } else {
      all[number].is_enabled = line.command == "enable";
    }
  }
  return std::string();
}

DebugConsole::Reply DebugConsole::info(const Line& line) {
  const auto [head, rest] = cut_word(replace_all(line.argument, " /", "/"));
  const auto [topic, format] = StringRef(head).split('/');
  const auto is = [&](StringRef name) { return !topic.empty() && name.starts_with(topic); };
  if (is("breakpoints") || topic == "watchpoints") {
    std::vector<std::string> lines;
    for (const auto& [number, breakpoint] : debuggee_.breakpoints) {
      lines.push_back(cat(describe(number, breakpoint), ", hit ", count_of(breakpoint.hits, "time"),
                          breakpoint.is_enabled ? "" : ", disabled"));
    }
    return lines.empty() ? "There are no breakpoints." : join(lines, "\n");
  }
  if (is("threads")) return ask({"waves", "", ""});
  for (const char* name : {"locals", "args", "registers", "waves"}) {
    if (is(name)) return ask({name, format.str(), rest});
  }
  return debug_error(cat("`info` has no topic ", quote(topic)),
                     "choose locals, args, registers, waves or breakpoints");
}

DebugConsole::Reply DebugConsole::end(const Line& line) {
  debuggee_.kill();
  has_quit = line.command == "quit";
  return std::string();
}

// NOLINTNEXTLINE(readability-convert-member-functions-to-static): it is in the table.
DebugConsole::Reply DebugConsole::explain(const Line& /*line*/) { return help(); }

}  // namespace wavekiln::cli
