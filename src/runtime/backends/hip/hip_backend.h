#pragma once

#include <string_view>

#include "wavekiln/runtime.h"

namespace wavekiln {

// With no number, the first device.
Result<Device> open_hip_device(std::string_view number);
Result<std::vector<DeviceInfo>> list_hip_devices();

}  // namespace wavekiln
