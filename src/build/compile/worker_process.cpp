#include "build/compile/worker_process.h"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>

#include "build/compile/message.h"
#include "support/host.h"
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

}  // namespace

std::string worker_path() {
  const std::string chosen = environment("WAVEKILN_WORKER");
  return chosen.empty() ? installed_path("libexec/wavekiln-worker") : chosen;
}

Result<std::unique_ptr<WorkerProcess>> WorkerProcess::start(const std::string& path) {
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
  const int error =
      posix_spawn(&process, path.c_str(), &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  errno = error;
  if (error != 0) return cannot_start(path);
  return std::make_unique<WorkerProcess>(process, std::move(ours), std::move(log));
}

WorkerProcess::WorkerProcess(pid_t process, Descriptor socket, Descriptor log)
    : owner_(getpid()), process_(process), socket_(std::move(socket)), log_(std::move(log)) {}

WorkerProcess::~WorkerProcess() {
  // After a fork, the worker is still the parent's.
  if (process_ != 0 && owner_ == getpid()) reap();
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

Outcome WorkerProcess::run(const Job& job) {
  std::error_code ignored;
  const std::string directory = std::filesystem::current_path(ignored);
  if (send_message(socket_.get(), directory) && send_message(socket_.get(), encode(job))) {
    if (auto outcome = decode_outcome(receive_message(socket_.get()).value_or(""))) {
      outcome->log = take_log();
      return std::move(*outcome);
    }
  }
  const std::string how = reap();
  return {.error =
              Diagnostic{
                  Status::compiler_crashed, "compiler-crashed",
                  cat("the compiler ", how, " while building ", quote(job.inputs.front().name)),
                  "if nothing else killed it, this is a fault in LLVM: try a lower -O", take_log()},
          .worker_is_spent = true};
}

}  // namespace wavekiln
