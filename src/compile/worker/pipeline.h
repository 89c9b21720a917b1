#pragma once

#include "compile/job.h"

namespace wavekiln {

Outcome run_job(const Job& job);

}  // namespace wavekiln
