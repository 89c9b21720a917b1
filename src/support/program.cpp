#include "support/program.h"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>

#include "support/file.h"
#include "support/host.h"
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

// `streams` become the child's descriptors 0 and up.
Result<int> spawn_and_wait(Words command, std::span<const Descriptor> streams) {
  const std::vector<char*> arguments = pointers_to(command);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const Descriptor& stream : streams) {
    posix_spawn_file_actions_adddup2(&actions, stream.get(), number++);
  }
  pid_t child = 0;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return cannot_run(command.front());
  return wait_for(child);
}

}  // namespace

std::optional<std::string> find_program(const std::string& name) {
  if (name.find('/') != std::string::npos) return name;
  const std::string path = environment("PATH");
  for (const std::string_view folder : split(path, ':')) {
    std::string candidate = std::filesystem::path(folder) / name;
    if (access(candidate.c_str(), X_OK) == 0) return candidate;
  }
  return std::nullopt;
}

int wait_for(pid_t child) {
  int status = 0;
  while (waitpid(child, &status, 0) < 0 && errno == EINTR) continue;
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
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
