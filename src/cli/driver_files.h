#pragma once

#include <string>

namespace wavekiln::cli {

// A folder that holds what AMD's kernel driver would show in /dev and /sys for the emulators of
// $WAVEKILN_DEVICE. It is in the cache. Empty if it cannot be written there.
std::string driver_files();

}  // namespace wavekiln::cli
