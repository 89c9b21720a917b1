// How much of a kernel a compute unit holds at once, by the rule of HIP's occupancy calls.
#pragma once

#include "wavekiln/runtime.h"

namespace wavekiln {

inline constexpr unsigned simds_per_compute_unit = 4;

// The others need this to hold.
bool is_occupancy_known(const DeviceInfo& device);

// On RDNA, a device counts pairs of units, and a kernel may be compiled for single ones.
unsigned compute_units_for(const DeviceInfo& device, const KernelInfo& kernel);

// As far as its registers allow.
unsigned workitems_per_compute_unit(const DeviceInfo& device, const KernelInfo& kernel);

unsigned groups_per_compute_unit(const DeviceInfo& device, const KernelInfo& kernel,
                                 unsigned group_size, std::uint64_t dynamic_lds_bytes);

}  // namespace wavekiln
