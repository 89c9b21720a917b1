#include "cli/supervise.h"

#include <sys/prctl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>

#include "cli/command.h"
#include "support/file.h"
#include "support/program.h"

namespace wavekiln::cli {
namespace {

volatile std::sig_atomic_t supervised = 0;

// The terminal sends its signals to the child too, and others are passed on.
int wait_for_child() {
  for (const int signal : {SIGINT, SIGQUIT}) std::signal(signal, SIG_IGN);
  for (const int signal : {SIGTERM, SIGHUP})
    std::signal(signal, [](int which) { kill(supervised, which); });
  return wait_for(supervised);
}

}  // namespace

Result<> go_on_supervised(const std::function<Result<int>(int status)>& conclude) {
  std::fflush(nullptr);
  std::signal(SIGCHLD, SIG_DFL);
  supervised = fork();
  if (supervised < 0) {
    return Diagnostic{Status::system_error, "system-error",
                      "cannot start a process: " + errno_text(), "raise the limit on processes"};
  }
  if (supervised == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    return {};
  }
  const Result<int> status = conclude(wait_for_child());
  if (!status) report(status.error().to_string());
  const bool is_written = std::fflush(stdout) == 0 && std::ferror(stdout) == 0;
  std::exit(status && is_written ? status.value() : 1);
}

}  // namespace wavekiln::cli
