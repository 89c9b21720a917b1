#pragma once

#include <optional>

#include "api/hip/process.h"

namespace wavekiln::hip {

DeviceProperties properties_of(const DeviceState& state);
DeviceProperties6 later_properties_of(const DeviceState& device);

// By its number in hipDeviceAttribute_t.
std::optional<int> attribute_of(const DeviceState& device, int attribute);

}  // namespace wavekiln::hip
