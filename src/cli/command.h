// A command describes itself as data: its help, and where each option's value goes. Only parser.cpp
// knows the library that reads the command line.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <variant>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln::cli {

struct Option {
  std::string names;  // "-o,--output", or for a positional argument one with no dash.
  std::string value_name;
  std::variant<bool*, int*, double*, std::string*, std::vector<std::string>*> destination;
  std::string help;
  bool is_required = false;
};

inline constexpr bool required = true;

struct Description {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  std::string examples;
  // If set, takes everything from the first positional argument on, untouched.
  std::vector<std::string>* command_line = nullptr;
  bool parses_its_own_options = false;  // Then `command_line` gets every word.
  bool needs_double_dash = false;       // Then it gets only those after "--".
};

class Command {
 public:
  virtual ~Command() = default;

  virtual Description describe() = 0;
  virtual Result<> run() = 0;
};

std::unique_ptr<Command> build_command();
std::unique_ptr<Command> cc_command();
std::unique_ptr<Command> inspect_command();
std::unique_ptr<Command> extract_command();
std::unique_ptr<Command> disasm_command();
std::unique_ptr<Command> patch_command();
std::unique_ptr<Command> diff_command();
std::unique_ptr<Command> check_command();
std::unique_ptr<Command> run_command();
std::unique_ptr<Command> launch_command();
std::unique_ptr<Command> compare_command();
std::unique_ptr<Command> debug_command();
std::unique_ptr<Command> devices_command();
std::unique_ptr<Command> cache_command();
std::unique_ptr<Command> generate_command();

std::vector<std::unique_ptr<Command>> all_commands();

inline constexpr const char* program_summary =
    "Takes a GPU kernel from source to a checked result, with or without a card.";

// Fills in the options of the chosen command and returns it. Null if help or the version was asked
// for, and has been printed.
Result<Command*> parse_command_line(std::span<const std::unique_ptr<Command>> commands,
                                    std::vector<std::string> words);

inline Diagnostic usage_error(std::string message, std::string fix) {
  return {Status::invalid_argument, "usage", std::move(message), std::move(fix)};
}

inline Diagnostic needs_other_option(const std::string& given, const std::string& needed) {
  return usage_error(given + " does nothing without " + needed, "add that, or leave this out");
}

// For a command that has said what is wrong, and only has to exit with 1.
inline Diagnostic reported_failure() { return {Status::compile_failed}; }

// A line for stdout, and one for stderr.
void print(std::string_view line);
void report(std::string_view line);
void report(std::span<const Diagnostic> diagnostics);
// For stdout, with no newline added.
void print_part(std::string_view text);

}  // namespace wavekiln::cli
