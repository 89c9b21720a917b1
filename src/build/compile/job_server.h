// The worker's end of the socket.
#pragma once

#include <string_view>

#include "build/compile/job.h"

namespace wavekiln {

using AbortExplainer = Diagnostic (*)(const Job&, std::string_view reason);

// Runs the jobs that arrive until the socket closes, and then ends the process. Returns an exit
// status only if this process is no worker.
int serve_jobs(Outcome (*run)(const Job&), AbortExplainer explain_abort);

}  // namespace wavekiln
