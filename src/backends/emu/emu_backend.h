#pragma once

#include <span>
#include <string_view>

#include "target/target_id.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

// With no target, the device takes that of the first code it loads.
Result<Device> open_emulator(std::string_view target);
Result<std::vector<DeviceInfo>> list_emulators();

// An emulated device for one of these code targets: the default one if it fits, else the newest.
Result<TargetId> emulated_target_for(std::span<const TargetId> code);

}  // namespace wavekiln
