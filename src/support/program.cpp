#include "support/program.h"

#include <llvm/Support/Program.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "support/file.h"
#include "support/host.h"
#include "support/keeper.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic cannot_run(const std::string& program) {
  return {Status::unreadable_input, "cannot-run",
          cat("cannot run ", quote(program), ": ", errno_text()),
          "check that it is installed, or give its path, as in ./program"};
}

std::vector<char*> pointers_to(Words& command) {
  std::vector<char*> pointers(command.size() + 1);
  std::ranges::transform(command, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

Result<int> spawn_and_wait(Words command, std::span<const Descriptor> streams) {
  const std::optional<int> status = run_kept(pointers_to(command).data(), streams);
  if (!status) return cannot_run(command.front());
  return *status;
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.empty()) return std::nullopt;
  const auto found = llvm::sys::findProgramByName(name);
  return found ? std::optional(*found) : std::nullopt;
}

int shell_status(int wait_status) {
  return WIFSIGNALED(wait_status) ? 128 + WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return shell_status(status);
}

Result<Finish> run_captured(const Words& command, std::string_view input) {
  const std::array streams{TRY(file_in_memory(input)), TRY(file_in_memory("")),
                           TRY(file_in_memory(""))};
  const int status = TRY(spawn_and_wait(command, streams));
  return Finish{status, TRY(read_file(streams[1].path())), TRY(read_file(streams[2].path()))};
}

Result<int> run_attached(const Words& command) { return spawn_and_wait(command, {}); }

Diagnostic become(Words command) {
  execvp(command.front().c_str(), pointers_to(command).data());
  return cannot_run(command.front());
}

}  // namespace wavekiln
