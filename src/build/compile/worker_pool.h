#pragma once

#include <string>

#include "build/compile/job.h"

namespace wavekiln {

// $WAVEKILN_WORKER, else libexec/wavekiln-worker in this installation.
std::string worker_path();

// Runs the job on an idle worker, or on a new one. At most one job runs for each core; further
// callers wait their turn.
Outcome run_on_worker(const Job& job, const std::string& worker);

// So that a worker for jobs like this one is ready by the time that one comes.
void start_worker_early(const Job& job, const std::string& worker);

// For a process that is about to become another program, which would inherit them as children.
void stop_idle_workers();

}  // namespace wavekiln
