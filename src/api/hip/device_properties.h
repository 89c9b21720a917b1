#pragma once

#include <optional>

#include "api/hip/process.h"

namespace wavekiln::hip {

// The limit of a grid in y and z, from ROCm 6 on.
constexpr int most_blocks_high = 65536;

DeviceProperties properties_of(const DeviceState& state);
DeviceProperties6 later_properties_of(const DeviceState& device);

// By its number in hipDeviceAttribute_t.
std::optional<int> attribute_of(const DeviceState& device, int attribute);

}  // namespace wavekiln::hip
