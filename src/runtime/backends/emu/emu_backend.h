#pragma once

#include <span>
#include <string_view>

#include "emu/memory/shared_pages.h"
#include "formats/target/card.h"
#include "formats/target/rocm_release.h"
#include "wavekiln/runtime.h"

namespace wavekiln {

// Called as soon as a kernel has faulted, on any thread.
using FaultHandler = void (*)(const Diagnostic& fault);

class EmuDevice;

// An emulated device, with what an API's library needs beyond the public handle.
class Emulator {
 public:
  // With no model, the device takes the target of the first code it loads.
  static Result<Emulator> open(std::string_view model, FaultHandler on_fault = nullptr);

  [[nodiscard]] DeviceModel model() const;
  [[nodiscard]] EmuDevice& backend() const { return *device_; }

  [[nodiscard]] Device device() const;
  [[nodiscard]] const emu::DeviceMemory& memory() const;

  // The same bytes, as a buffer that this device's streams accept. It does not keep them alive.
  [[nodiscard]] Buffer view_of(void* address, std::size_t size) const;

  // Dropping these two does not wait for the device, so their user has to.
  Result<Buffer> allocate_unguarded(std::size_t size) const;
  Result<Buffer> attach(const emu::SharedPages& pages) const;
  // Like Device::map_host_memory, but the bytes may have been lent already.
  Result<Buffer> borrow(void* address, std::size_t size) const;

  // Unlike Event::is_reached, it leaves any fault to be reported.
  static bool has_reached(const Event& event);

  // From then on, code that this release could not load is refused.
  void load_as(RocmRelease rocm) const;

  // Waits for every stream, and leaves any fault to be reported.
  void drain() const;

 private:
  explicit Emulator(std::shared_ptr<EmuDevice> device) : device_(std::move(device)) {}

  [[nodiscard]] Buffer as_buffer(std::shared_ptr<backend::Memory> memory) const;

  std::shared_ptr<EmuDevice> device_;
};

// What `run --check` and `compare` have to be told by those who use the emulator.
bool is_being_observed();
void excuse_from_leak_check(const Buffer& buffer);
// The host may touch it, though it is a device's.
void note_open_to_host(const void* address);
// Others may write it unseen.
void note_shared(const void* address, std::size_t size);
void note_element_type(const Buffer& buffer, std::string_view type);
void note_refused_access(const Diagnostic& refusal);
void note_refused_call(const Diagnostic& refusal, bool is_printed);
void note_kernels_exist();
void note_card_opened();

Result<std::vector<DeviceInfo>> list_emulators();

// An emulated device for one of these code targets: the default one if it fits, else the newest.
Result<TargetId> emulated_target_for(std::span<const TargetId> code);

}  // namespace wavekiln
