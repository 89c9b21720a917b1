#include <cstdio>

#include "cli/command.h"
#include "support/exit_status.h"
#include "support/file.h"
#include "support/progress.h"
#include "support/try.h"

namespace wavekiln::cli {
namespace {

Result<> run(std::vector<std::string> words) {
  remember_pipes();
  const auto commands = all_commands();
  if (Command* command = TRY(parse_command_line(commands, std::move(words)))) TRY(command->run());
  if (std::fflush(stdout) == 0 && std::ferror(stdout) == 0) return {};
  return Diagnostic{Status::system_error, "cannot-write",
                    "cannot write to standard output: " + errno_text(),
                    "check where it is redirected"};
}

}  // namespace

void print_part(std::string_view text) {
  Progress::clear();
  std::fwrite(text.data(), 1, text.size(), stdout);
}

void print(std::string_view line) {
  print_part(line);
  std::fputc('\n', stdout);
}

void report(std::string_view line) {
  Progress::clear();
  std::fflush(stdout);
  std::fwrite(line.data(), 1, line.size(), stderr);
  std::fputc('\n', stderr);
}

void report(std::span<const Diagnostic> diagnostics) {
  for (const Diagnostic& diagnostic : diagnostics) report(diagnostic.to_string());
}

}  // namespace wavekiln::cli

int main(int argc, char** argv) {
  using namespace wavekiln;
  try {
    const Result<> result = cli::run({argv + 1, argv + argc});
    if (result) return 0;
    if (!result.error().rule.empty()) cli::report(result.error().to_string());
    return exit_status(result.error().status);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "error[system-error]: %s\n", error.what());
    return 1;
  }
}
