#pragma once

#include <span>
#include <string_view>

#include "emu/memory/device_memory.h"
#include "formats/target/target_id.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

// Called as soon as a kernel has faulted, on any thread.
using FaultHandler = void (*)(const Diagnostic& fault);

class EmuDevice;

// An emulated device, with what an API's library needs beyond the public handle.
class Emulator {
 public:
  // With no target, the device takes that of the first code it loads.
  static Result<Emulator> open(std::string_view target, FaultHandler on_fault = nullptr);

  [[nodiscard]] Device device() const;
  [[nodiscard]] const emu::DeviceMemory& memory() const;

  // The same bytes, as a buffer that this device's streams accept. It does not keep them alive.
  [[nodiscard]] Buffer view_of(const Buffer& buffer) const;

  // Waits for every stream, and leaves any fault to be reported.
  void drain() const;

 private:
  explicit Emulator(std::shared_ptr<EmuDevice> device) : device_(std::move(device)) {}

  std::shared_ptr<EmuDevice> device_;
};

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
