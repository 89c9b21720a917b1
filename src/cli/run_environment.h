// The variables by which `run` gives a program its devices.
#pragma once

#include <string_view>

#include "support/program.h"

namespace wavekiln::cli {

// The emulators of the `run` that has started this process. Empty if none has.
Words inherited_devices();

Result<> give_devices(const Words& ids);

// "own" or "vendor". It holds for emulated devices, and is given before them.
Result<> choose_hip(const std::string& whose);
// One of those in lib/wavekiln.
Result<> add_auditor(std::string_view name);

}  // namespace wavekiln::cli
