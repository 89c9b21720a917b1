// `run --replace`: patches in memory, for the hook in shims/swap to hand to HIP.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "patch/patch.h"

namespace wavekiln::cli {

// Each edit is for the first of the files that it fits, or else for the file that it was listed
// from.
Result<> prepare_swaps(std::span<const std::string> edits, std::vector<DeviceFile> files,
                       const PatchOptions& options);

}  // namespace wavekiln::cli
