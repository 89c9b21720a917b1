// The folder of `run --capture`, before and after the run.
#pragma once

#include <string>

#include "wavekiln/result.h"

namespace wavekiln::cli {

// It has to be new or empty, so that all that it holds afterwards is from this run.
Result<> prepare_capture_folder(const std::string& folder);

// Names the captures. It fails if there are none.
Result<> report_captures(const std::string& folder);

}  // namespace wavekiln::cli
