#pragma once

#include <link.h>

#include <string_view>

namespace wavekiln {

// Makes the C library look in that folder for the files of AMD's kernel driver.
void redirect_driver_paths(const link_map& c_library, std::string_view folder);

// See hip_call.h. They may come in either order.
void watch_vendor_hip(const link_map& hip, int release);
void tell_of_hip_calls(const link_map& hsa);

}  // namespace wavekiln
