#include "build/compile/job_server.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "build/compile/message.h"

namespace wavekiln {
namespace {

void reply(Outcome outcome) {
  llvm::outs().flush();
  send_message(worker_socket, encode(std::move(outcome)));
}

struct Running {
  const Job* job;
  AbortExplainer explain_abort;
};

// LLVM's state cannot be trusted after this, so the process answers and leaves.
void on_fatal_error(void* running, const char* reason, bool /*wants_crash_report*/) {
  const auto [job, explain_abort] = *static_cast<const Running*>(running);
  reply({.error = explain_abort(*job, reason), .worker_is_spent = true});
  _exit(1);
}

// A caller that is killed in the middle of a long job must not leave the job running.
void exit_when_caller_leaves() {
  pollfd request{.fd = worker_socket, .events = POLLRDHUP};
  while (poll(&request, 1, -1) <= 0) continue;
  _exit(0);
}

}  // namespace

int serve_jobs(Outcome (*run)(const Job&), AbortExplainer explain_abort) {
  struct stat status{};
  if (fstat(worker_socket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    llvm::errs() << "this program is started by wavekiln; use `wavekiln build`\n";
    return 2;
  }
  // An inherited pipe would stay open for as long as this process, and its reader would wait.
  closefrom(worker_socket + 1);
  std::thread(exit_when_caller_leaves).detach();

  while (const auto directory = receive_message(worker_socket)) {
    std::optional<Job> job = decode_job(receive_message(worker_socket).value_or(""));
    if (!job) break;
    if (chdir(directory->c_str()) != 0) std::ignore = chdir("/");
    Running running{&*job, explain_abort};
    const llvm::ScopedFatalErrorHandler handler(on_fatal_error, &running);
    reply(run(*job));
  }
  _exit(0);
}

}  // namespace wavekiln
