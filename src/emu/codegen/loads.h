// The loads that a segment can have. Their addresses are known before the loop, so one check of
// their bounds serves all the lanes.
#pragma once

#include "emu/codegen/lane_loop.h"

namespace wavekiln::emu::jit {

// Gives a value for each dword of its destination. `function` is a jit::Code.
llvm::SmallVector<llvm::Value*, 4> build_load(const Operation& load, llvm::Function& function,
                                              LaneLoop& loop, SlotValues& slots,
                                              unsigned lane_count);

}  // namespace wavekiln::emu::jit
