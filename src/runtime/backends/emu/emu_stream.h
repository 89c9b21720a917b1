#pragma once

#include "runtime/backends/emu/emu_device.h"

namespace wavekiln {

std::shared_ptr<backend::Stream> make_emu_stream(EmuDevice& device,
                                                 std::shared_ptr<emu::Queue> queue);

}  // namespace wavekiln
