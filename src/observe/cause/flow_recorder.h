#pragma once

#include "observe/cause/data_flow.h"
#include "observe/replay/timeline.h"

namespace wavekiln::observe {

// Runs the launch twice: to learn which workgroups matter, and to record those. It leaves no file
// in the folder if the launch does not end as the request says.
Result<> record_flow(Timeline& timeline, const FlowRequest& request, const std::string& folder);

}  // namespace wavekiln::observe
