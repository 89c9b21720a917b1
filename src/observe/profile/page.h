#pragma once

#include "observe/profile/kernel_profile.h"

namespace wavekiln::profile {

// One HTML page that needs no other file and has no scripts. It reads the source files that the
// kernels' line tables name.
std::string profile_page(std::span<const KernelProfile> kernels, const std::string& subject);

}  // namespace wavekiln::profile
