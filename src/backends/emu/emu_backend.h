#pragma once

#include <span>
#include <string_view>

#include "target/target_id.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

// With no target, the device takes that of the first code it loads.
Result<Device> open_emulator(std::string_view target);
// For `run --check`: the program cannot free this buffer, or it copied or freed out of bounds.
void excuse_from_leak_check(const Buffer& buffer);
void note_refused_access(const Diagnostic& refusal);

Result<std::vector<DeviceInfo>> list_emulators();

// An emulated device for one of these code targets: the default one if it fits, else the newest.
Result<TargetId> emulated_target_for(std::span<const TargetId> code);

}  // namespace wavekiln
