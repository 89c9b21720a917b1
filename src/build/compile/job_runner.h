#pragma once

#include <string>

#include "build/compile/job.h"

namespace wavekiln {

struct Finished {
  Outcome outcome;
  bool from_cache = false;
};

// Takes the outcome from the cache if the job allows that, and otherwise from a worker.
Finished run_cached(const Job& job, const std::string& worker);

}  // namespace wavekiln
