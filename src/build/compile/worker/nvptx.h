#pragma once

#include <string>

#include "build/compile/job.h"

namespace wavekiln {

// Links the IR inputs and libdevice. Gives PTX, or IR if the job ends earlier.
Result<std::string> compile_to_ptx(const Job& job, Outcome& outcome);

}  // namespace wavekiln
