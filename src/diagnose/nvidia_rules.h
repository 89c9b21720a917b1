// How NVIDIA's driver picks code for a device, and finds a kernel in it.
#pragma once

#include <span>

#include "formats/nvidia/image.h"

namespace wavekiln::nvidia {

// Says why the device can run none of the code, if that is so.
Result<const Code*> choose_code(std::span<const Code> code, const NvidiaTarget& device,
                                std::string_view name);

Result<const KernelMetadata*> look_up_kernel(const Contents& contents, std::string_view place,
                                             std::string_view name);

}  // namespace wavekiln::nvidia
