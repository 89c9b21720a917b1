#pragma once

#include "observe/profile/kernel_profile.h"

namespace wavekiln::profile {

// The few changes that are most likely to help, the best first.
std::vector<std::string> advice_for(const KernelProfile& kernel);

}  // namespace wavekiln::profile
