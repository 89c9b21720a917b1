// A *worker* is a child process that holds a code generator. It answers messages on a socket.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>

#include "support/file.h"

namespace wavekiln {

// Where a worker finds its socket.
inline constexpr int worker_socket = 3;

// These fail when the other end is gone.
bool send_message(int socket, std::string_view message);
std::optional<std::string> receive_message(int socket);

// A worker calls this first. It then exits as soon as its caller leaves. False, with a message, if
// the process was not started as one.
bool become_worker();

class WorkerProcess {
 public:
  // One that works behind the back of a user's program must not be its child, or the program's own
  // `wait` could get it.
  enum class Kin : bool { child, orphan };

  static Result<std::unique_ptr<WorkerProcess>> start(const std::string& path,
                                                      Kin kin = Kin::child);

  WorkerProcess(pid_t process, Descriptor socket, Descriptor log);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // Sends the messages, and waits for one in return. Empty if the process dies.
  std::optional<std::string> ask(std::initializer_list<std::string_view> messages);
  [[nodiscard]] bool is_alive() const;
  // What it has printed since the last call.
  std::string take_log();
  // Ends a child and says how it ended.
  std::string reap();

 private:
  pid_t owner_;
  pid_t process_;  // Zero if there is none to wait for.
  Descriptor socket_;
  Descriptor log_;  // Its stdout and stderr.
};

}  // namespace wavekiln
