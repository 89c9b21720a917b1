#include "support/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <sched.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <thread>
#include <vector>

#include "support/open_descriptors.h"
#include "support/text.h"

namespace wavekiln {
namespace {

Diagnostic cannot_start(const std::string& path) {
  return {Status::system_error, "no-compiler",
          cat("cannot start the compiler ", quote(path), ": ", errno_text()),
          "keep libexec/ beside bin/ and lib/, or set WAVEKILN_WORKER to wavekiln-worker's path"};
}

// Moves a descriptor clear of the numbers that the child's own will take.
Descriptor raised(const Descriptor& descriptor) {
  return Descriptor(fcntl(descriptor.get(), F_DUPFD_CLOEXEC, worker_socket + 1));
}

// Repeats a send or a recv until all the bytes have moved.
template <class Byte>
bool transfer(Byte* bytes, std::size_t size, auto move_some) {
  while (size > 0) {
    const ssize_t moved = move_some(bytes, size);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes += moved;
    size -= moved;
  }
  return true;
}

// A caller that is killed in the middle of a long job must not leave the job running.
void exit_when_caller_leaves() {
  pollfd request{.fd = worker_socket, .events = POLLRDHUP};
  while (poll(&request, 1, -1) <= 0) continue;
  _exit(0);
}

// Calls the function in a process that `wait` does not see and that raises no SIGCHLD, and gives
// its result. That process borrows this thread's memory, so no signal handler may run in it.
template <class Function>
int in_hidden_process(Function function) {
  sigset_t all;
  sigset_t before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::vector<std::byte> stack(256 << 10);
  const auto call = [](void* it) { return (*static_cast<Function*>(it))(); };
  const pid_t process = clone(call, stack.data() + stack.size(), CLONE_VM | CLONE_VFORK, &function);
  int status = 0;
  const bool has_ended = process > 0 && waitpid(process, &status, __WCLONE) == process;
  const int result = has_ended ? WEXITSTATUS(status) : errno;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

}  // namespace

bool send_message(int socket, std::string_view message) {
  const auto send_some = [&](const char* bytes, std::size_t size) {
    return send(socket, bytes, size, MSG_NOSIGNAL);
  };
  const std::uint64_t size = message.size();
  return transfer(reinterpret_cast<const char*>(&size), sizeof size, send_some) &&
         transfer(message.data(), message.size(), send_some);
}

std::optional<std::string> receive_message(int socket) {
  const auto receive_some = [&](char* bytes, std::size_t size) {
    return recv(socket, bytes, size, 0);
  };
  std::uint64_t size = 0;
  if (!transfer(reinterpret_cast<char*>(&size), sizeof size, receive_some)) return std::nullopt;
  if (size > 2 * max_input_bytes) return std::nullopt;
  std::string message(size, '\0');
  if (!transfer(message.data(), size, receive_some)) return std::nullopt;
  return message;
}

bool become_worker() {
  struct stat status{};
  if (fstat(worker_socket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    std::fputs("this program is started by wavekiln; use `wavekiln build` or `wavekiln run`\n",
               stderr);
    return false;
  }
  // An inherited pipe would stay open for as long as this process, and its reader would wait.
  for (const int number : open_descriptors(worker_socket + 1)) close(number);
  std::thread(exit_when_caller_leaves).detach();
  return true;
}

Result<std::unique_ptr<WorkerProcess>> WorkerProcess::start(const std::string& path, Kin kin) {
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    return cannot_start(path);
  }
  Descriptor ours = raised(Descriptor(ends[0]));
  const Descriptor theirs = raised(Descriptor(ends[1]));
  Descriptor log = raised(Descriptor(memfd_create("wavekiln-log", MFD_CLOEXEC)));
  if (!ours || !theirs || !log) return cannot_start(path);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_adddup2(&actions, log.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, log.get(), STDERR_FILENO);
  posix_spawn_file_actions_adddup2(&actions, theirs.get(), worker_socket);
  std::string program = path;
  const std::array<char*, 2> arguments{program.data(), nullptr};
  pid_t process = 0;
  const auto spawn = [&] {
    return posix_spawn(&process, path.c_str(), &actions, nullptr, arguments.data(), environ);
  };
  const int error = kin == Kin::child ? spawn() : in_hidden_process(spawn);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return cannot_start(path);
  return std::make_unique<WorkerProcess>(kin == Kin::child ? process : 0, std::move(ours),
                                         std::move(log));
}

WorkerProcess::WorkerProcess(pid_t process, Descriptor socket, Descriptor log)
    : owner_(getpid()), process_(process), socket_(std::move(socket)), log_(std::move(log)) {}

WorkerProcess::~WorkerProcess() {
  // After a fork, the worker is still the parent's.
  if (owner_ != getpid()) return;
  shutdown(socket_.get(), SHUT_RDWR);
  if (process_ != 0) reap();
}

bool WorkerProcess::is_alive() const {
  // An idle worker says nothing, so anything to read is the end of the stream.
  pollfd request{.fd = socket_.get(), .events = POLLIN};
  return owner_ == getpid() && poll(&request, 1, 0) == 0;
}

std::string WorkerProcess::reap() {
  // The worker leaves as soon as its socket closes, even in the middle of a job.
  shutdown(socket_.get(), SHUT_RDWR);
  int status = 0;
  while (waitpid(process_, &status, 0) < 0 && errno == EINTR) continue;
  process_ = 0;
  if (WIFSIGNALED(status)) {
    return cat("was ended by signal ", WTERMSIG(status), " (", strsignal(WTERMSIG(status)), ')');
  }
  return cat("stopped with status ", WEXITSTATUS(status));
}

std::string WorkerProcess::take_log() {
  if (lseek(log_.get(), 0, SEEK_CUR) <= 0) return "";
  Result<std::string> text = read_file(log_.path());
  std::ignore = ftruncate(log_.get(), 0);
  lseek(log_.get(), 0, SEEK_SET);
  return text ? std::move(text).value() : "";
}

std::optional<std::string> WorkerProcess::ask(std::initializer_list<std::string_view> messages) {
  for (const std::string_view message : messages) {
    if (!send_message(socket_.get(), message)) return std::nullopt;
  }
  return receive_message(socket_.get());
}

}  // namespace wavekiln
