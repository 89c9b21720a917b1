#include "support/temporary_folder.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>

#include "support/host.h"
#include "support/open_descriptors.h"
#include "support/program.h"
#include "support/text.h"

namespace wavekiln {
namespace {

// It leaves the terminal, so that Ctrl-C does not reach it. 0 if it cannot be started.
pid_t start_sweeper(const std::filesystem::path& folder, const Descriptor& lifeline) {
  const std::array<const char*, 5> words{"sh", "-c", R"(read -r _; exec /bin/rm -rf -- "$0")",
                                         folder.c_str()};
  const std::array<char*, 1> no_variables{};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, lifeline.get(), STDIN_FILENO);
  for (const int number : open_descriptors(STDOUT_FILENO))
    posix_spawn_file_actions_addclose(&actions, number);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
  pid_t sweeper = 0;
  const int error = posix_spawn(&sweeper, "/bin/sh", &actions, &attributes,
                                const_cast<char* const*>(words.data()), no_variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? sweeper : 0;
}

}  // namespace

Result<TemporaryFolder> TemporaryFolder::create() {
  const std::string chosen = environment("TMPDIR");
  const std::filesystem::path parent = chosen.empty() ? "/tmp" : chosen;
  std::string name = parent / "wavekiln-XXXXXX";
  if (mkdtemp(name.data()) != nullptr) return TemporaryFolder(name);
  return Diagnostic{Status::system_error, "cannot-write",
                    cat("cannot make a folder in ", quote(parent.string()), ": ", errno_text()),
                    "set TMPDIR to a folder that is writable and has room"};
}

TemporaryFolder::TemporaryFolder(std::filesystem::path path) : path_(std::move(path)) {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
  lifeline_ = Descriptor(ends[1]);
  sweeper_ = start_sweeper(path_, Descriptor(ends[0]));
}

TemporaryFolder::~TemporaryFolder() {
  if (path_.empty()) return;
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
  // If someone else has reaped it, its number may be another process's by now.
  if (sweeper_ == 0 || waitpid(sweeper_, nullptr, WNOHANG) != 0) return;
  kill(sweeper_, SIGKILL);
  wait_for(sweeper_);
}

}  // namespace wavekiln
