#include "build/compile/job_server.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/raw_ostream.h>
#include <unistd.h>

#include "build/compile/message.h"
#include "support/worker_process.h"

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

}  // namespace

int serve_jobs(Outcome (*run)(const Job&), AbortExplainer explain_abort) {
  if (!become_worker()) return 2;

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
