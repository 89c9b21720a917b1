#pragma once

#include <optional>

#include "runtime/hip_abi/abi.h"
#include "wavekiln/runtime.h"

namespace wavekiln::hip {

DeviceProperties properties_of(const DeviceInfo& device, int number);
DeviceProperties6 in_layout_6(const DeviceProperties& properties);

// By its number in hipDeviceAttribute_t.
std::optional<int> attribute_of(const DeviceProperties& properties, int attribute);

}  // namespace wavekiln::hip
