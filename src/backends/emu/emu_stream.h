#pragma once

#include "backends/emu/emu_device.h"

namespace wavekiln {

std::shared_ptr<backend::Stream> make_emu_stream(EmuDevice& device,
                                                 std::shared_ptr<WorkQueue> queue);

}  // namespace wavekiln
