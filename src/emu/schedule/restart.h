#pragma once

#include "emu/exec/handler.h"
#include "emu/exec/progressions.h"
#include "emu/loader/launch.h"

namespace wavekiln::emu {

// Puts waves in the state in which they start workgroup `id`. Of the followed VGPRs, only the
// `dirty` may differ from how they start.
void restart(std::span<Wave> waves, const GroupId& id, VgprSet dirty, HostSimd simd);

}  // namespace wavekiln::emu
