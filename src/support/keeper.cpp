#include "support/keeper.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>

#include "support/program.h"

namespace wavekiln {
namespace {

// In memory that the keeper shares with its parent.
struct Ending {
  int error = 0;
  int status = 128 + SIGKILL;
};

void kill_children() {
  std::array<char, 4096> list{};
  const Descriptor file(open("/proc/thread-self/children", O_RDONLY | O_CLOEXEC));
  const char* end = list.data() + std::max<ssize_t>(read(file.get(), list.data(), list.size()), 0);
  for (const char* at = list.data(); at < end; ++at) {
    pid_t child = 0;
    at = std::from_chars(at, end, child).ptr;
    // A number with no space after it has been cut short.
    if (at < end && child > 0) kill(child, SIGKILL);
  }
}

// Other threads of the parent may have held locks at the fork, so this makes only system calls.
void keep(pid_t parent, char* const* arguments, const posix_spawn_file_actions_t& actions,
          const posix_spawnattr_t& attributes, Ending& ending) {
  sigset_t all;
  sigfillset(&all);
  sigprocmask(SIG_SETMASK, &all, nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  prctl(PR_SET_PDEATHSIG, SIGTERM);

  pid_t child = 0;
  ending.error = posix_spawnp(&child, arguments[0], &actions, &attributes, arguments, environ);
  if (ending.error != 0) return;
  while (getppid() == parent) {
    sigwaitinfo(&all, nullptr);
    int status = 0;
    for (pid_t ended = 0; (ended = waitpid(-1, &status, WNOHANG)) > 0;) {
      if (ended != child) continue;
      ending.status = shell_status(status);
      // A signal to the whole group may have ended the program before its children.
      if (!WIFSIGNALED(status)) return;
      child = 0;
    }
    if (child == 0) break;
  }
  if (child != 0) kill(child, SIGKILL);
  for (kill_children(); wait(nullptr) > 0;) kill_children();
}

}  // namespace

std::optional<int> run_kept(char* const* arguments, std::span<const Descriptor> streams) {
  void* shared =
      mmap(nullptr, sizeof(Ending), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (shared == MAP_FAILED) return std::nullopt;
  Ending& ending = *new (shared) Ending;

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int number = 0; const Descriptor& stream : streams)
    posix_spawn_file_actions_adddup2(&actions, stream.get(), number++);
  sigset_t blocked;
  pthread_sigmask(SIG_BLOCK, nullptr, &blocked);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);

  const pid_t parent = getpid();
  // fork() would run the handlers of the program that this library is in.
  const auto keeper = static_cast<pid_t>(syscall(SYS_fork));
  if (keeper == 0) {
    keep(parent, arguments, actions, attributes, ending);
    _exit(0);
  }
  if (keeper < 0) ending.error = errno;
  if (keeper > 0) wait_for(keeper);

  const auto [error, status] = ending;
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  munmap(shared, sizeof(Ending));
  errno = error;
  return error == 0 ? std::optional(status) : std::nullopt;
}

}  // namespace wavekiln
