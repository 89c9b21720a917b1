#pragma once

#include "build/compile/job.h"

namespace wavekiln {

Outcome run_job(const Job& job);

}  // namespace wavekiln
