// wavekiln-worker runs compile jobs that arrive on its socket until the socket closes.
//
// It is a process of its own because LLVM aborts on input that it cannot handle, keeps its flags in
// globals, and has a linker that is not thread-safe. It stays alive because a warm job takes a
// third of the time of a cold one.
#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <thread>

#include "compile/message.h"
#include "compile/worker/pipeline.h"
#include "compile/worker/report.h"

extern "C" void wavekiln_skip() {}

namespace wavekiln {
namespace {

void reply(Outcome outcome) {
  llvm::outs().flush();
  send_message(worker_socket, encode(std::move(outcome)));
}

// LLVM's state cannot be trusted after this, so the process answers and leaves.
void on_fatal_error(void* job, const char* reason, bool /*wants_crash_report*/) {
  reply({.error = explain_abort(*static_cast<const Job*>(job), reason), .worker_is_spent = true});
  _exit(1);
}

// A caller that is killed in the middle of a long job must not leave the job running.
void exit_when_caller_leaves() {
  pollfd request{.fd = worker_socket, .events = POLLRDHUP};
  while (poll(&request, 1, -1) <= 0) continue;
  _exit(0);
}

int serve() {
  struct stat status{};
  if (fstat(worker_socket, &status) != 0 || !S_ISSOCK(status.st_mode)) {
    llvm::errs() << "wavekiln-worker is started by wavekiln; use `wavekiln build`\n";
    return 2;
  }
  // An inherited pipe would stay open for as long as this process, and its reader would wait.
  closefrom(worker_socket + 1);
  std::thread(exit_when_caller_leaves).detach();

  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmParser();
  LLVMInitializeAMDGPUAsmPrinter();

  while (const auto directory = receive_message(worker_socket)) {
    std::optional<Job> job = decode_job(receive_message(worker_socket).value_or(""));
    if (!job) break;
    if (chdir(directory->c_str()) != 0) std::ignore = chdir("/");
    const llvm::ScopedFatalErrorHandler handler(on_fatal_error, &*job);
    reply(run_job(*job));
  }
  _exit(0);
}

}  // namespace
}  // namespace wavekiln

int main() { return wavekiln::serve(); }
