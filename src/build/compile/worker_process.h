#pragma once

#include <sys/types.h>

#include <memory>
#include <string>

#include "build/compile/job.h"
#include "support/file.h"

namespace wavekiln {

// $WAVEKILN_WORKER, else libexec/wavekiln-worker in this installation.
std::string worker_path();

// One child process that runs jobs, one at a time.
class WorkerProcess {
 public:
  static Result<std::unique_ptr<WorkerProcess>> start(const std::string& path);

  WorkerProcess(pid_t process, Descriptor socket, Descriptor log);
  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;
  ~WorkerProcess();

  // If the process dies, the outcome holds an error and worker_is_spent.
  Outcome run(const Job& job);
  [[nodiscard]] bool is_alive() const;

 private:
  std::string take_log();
  // Ends the process and says how it ended.
  std::string reap();

  pid_t owner_;
  pid_t process_;
  Descriptor socket_;
  Descriptor log_;  // Its stdout and stderr.
};

}  // namespace wavekiln
