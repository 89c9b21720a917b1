#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>

#include "cli/command.h"
#include "support/text.h"
#include "wavekiln/version.h"

namespace wavekiln::cli {
namespace {

constexpr const char* overview = R"(Examples:
  wavekiln build saxpy.ll --target gfx906 -o saxpy.hsaco
  wavekiln run --device emu:gfx906 -- ./host_program saxpy.hsaco
  wavekiln launch saxpy.hsaco --grid 1 --block 4 \
      --arg f32:3 --arg 'f32[4]:iota' --arg 'f32[4]:1' --arg i32:4 --print 2
  wavekiln disasm prog --target gfx942 -o k.s
  wavekiln patch prog k.s -o prog.new

`wavekiln COMMAND --help` has more. The exit status is 0 when done, 1 when the
work failed, and 2 for wrong usage or unreadable input.)";

bool selects(const Option& option) {
  return option.names == "--target" || option.names == "--bundle" ||
         option.names == "--trace-kernel";
}

void add_option(CLI::App& app, const Option& option) {
  const auto add = [&]<class T>(T* destination) {
    if constexpr (std::same_as<T, bool>) {
      app.add_flag(option.names, *destination, option.help);
    } else {
      CLI::Option* added = app.add_option(option.names, *destination, option.help);
      added->option_text(option.value_name)->required(option.is_required);
      // An unset shell variable would otherwise pass for an option that was left out.
      added->check([](const std::string& value) { return value.empty() ? "it is empty" : ""; });
      if constexpr (std::same_as<T, int>) {
        added->check(
            [](const std::string& value) { return value[0] == '-' ? "it is negative" : ""; });
      }
      if constexpr (!std::same_as<T, std::vector<std::string>>) {
        // A later value overrides an earlier one, except where two would be taken to mean both.
        if (!selects(option)) added->multi_option_policy(CLI::MultiOptionPolicy::TakeLast);
      } else if (option.names.starts_with('-')) {
        added->allow_extra_args(false);
      }
    }
  };
  std::visit(add, option.destination);
}

// Compilers spell this option with one dash, and its value starts with another.
void rewrite_mllvm(std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    if (*word == "-mllvm" || word->starts_with("-mllvm=")) word->insert(0, "-");
    if (*word == "--mllvm" && word + 1 != words.end()) {
      *word += '=' + word[1];
      words.erase(word + 1);
    }
  }
}

// Cuts off the other program's words, which start after "--" or at the first that is no option.
std::vector<std::string> cut_command_line(std::vector<std::string>& words, const CLI::App& command,
                                          bool needs_double_dash) {
  auto end = needs_double_dash ? std::ranges::find(words, "--") : words.begin() + 1;
  while (end != words.end() && end->starts_with('-') && *end != "--") {
    const CLI::Option* option = command.get_option_no_throw(*end);
    const bool value_follows = option != nullptr && option->get_expected_min() > 0;
    end += value_follows && end + 1 != words.end() ? 2 : 1;
  }
  std::vector<std::string> rest(end != words.end() && *end == "--" ? end + 1 : end, words.end());
  words.erase(end, words.end());
  return rest;
}

Diagnostic unknown_command(const std::string& word, std::span<const std::string> names) {
  const auto guess = nearest(word, names, 2);
  return usage_error(cat("there is no command ", quote(word)),
                     guess ? cat("did you mean ", *guess, '?') : cat("use one of ", join(names)));
}

}  // namespace

Result<Command*> parse_command_line(std::span<const std::unique_ptr<Command>> commands,
                                    std::vector<std::string> words) {
  CLI::App app(program_summary, "wavekiln");
  app.set_version_flag("--version", cat("wavekiln ", version(), " (LLVM ", llvm_version(), ')'));
  app.footer(overview)->require_subcommand(1);

  const std::string first = words.empty() ? "-" : words.front();
  Command* chosen = nullptr;
  std::vector<std::string> names;
  for (const auto& command : commands) {
    const Description description = command->describe();
    CLI::App& subcommand = *app.add_subcommand(description.name, description.summary);
    subcommand.footer(description.examples)->group("Commands");
    for (const Option& option : description.options) add_option(subcommand, option);
    names.push_back(description.name);
    if (description.name != first) continue;
    chosen = command.get();
    if (description.parses_its_own_options) {
      description.command_line->assign(words.begin() + 1, words.end());
      return chosen;
    }
    if (description.command_line != nullptr)
      *description.command_line =
          cut_command_line(words, subcommand, description.needs_double_dash);
  }
  if (chosen == nullptr && !first.starts_with('-')) return unknown_command(first, names);

  rewrite_mllvm(words);
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return nullptr;
  } catch (const CLI::ParseError& error) {
    return usage_error(error.what(),
                       cat("see `wavekiln ", chosen != nullptr ? first + ' ' : "", "--help`"));
  }
  if (chosen == nullptr)
    return usage_error("the command has to come first", "see `wavekiln --help`");
  return chosen;
}

}  // namespace wavekiln::cli
