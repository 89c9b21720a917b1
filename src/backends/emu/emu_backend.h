#pragma once

#include <span>
#include <string_view>

#include "target/target_id.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

// Called as soon as a kernel has faulted, on any thread.
using FaultHandler = void (*)(const Diagnostic& fault);

// With no target, the device takes that of the first code it loads.
Result<Device> open_emulator(std::string_view target, FaultHandler on_fault = nullptr);

// What `run --check` and `compare` have to be told by those who use the emulator.
void excuse_from_leak_check(const Buffer& buffer);
void note_element_type(const Buffer& buffer, std::string_view type);
void note_refused_access(const Diagnostic& refusal);
void note_refused_call(const Diagnostic& refusal, bool is_printed);
void note_kernels_exist();
void note_card_opened();

Result<std::vector<DeviceInfo>> list_emulators();

// An emulated device for one of these code targets: the default one if it fits, else the newest.
Result<TargetId> emulated_target_for(std::span<const TargetId> code);

}  // namespace wavekiln
