#pragma once

#include "diagnose/examination.h"
#include "formats/nvidia/image.h"

namespace wavekiln::cli {

// What `examine` is for AMD's files. `code` is all that the file at `path` has.
Examination examine_nvidia(std::span<const nvidia::Code> code, const std::string& path,
                           const std::optional<NvidiaTarget>& device,
                           std::span<const std::string> kernels);

}  // namespace wavekiln::cli
