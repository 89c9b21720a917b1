#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "emu/dispatch/queue.h"
#include "formats/target/target_id.h"
#include "observe/observer.h"
#include "runtime/backends/emu/emu_backend.h"
#include "runtime/backends/emu/host_services.h"
#include "runtime/backends/emu/turns.h"
#include "runtime/core/backend.h"

namespace wavekiln {

DeviceInfo describe_emulator(const DeviceModel& model, std::uint64_t memory_bytes);

class EmuStream;

class EmuDevice final : public backend::Device {
 public:
  EmuDevice(const std::optional<DeviceModel>& model, const emu::Machine::Settings& settings,
            FaultHandler on_fault, std::unique_ptr<observe::Observer> own_observer);

  [[nodiscard]] DeviceInfo info() const override;
  Result<std::shared_ptr<backend::Module>> load(ByteView image, std::string_view name) override;
  Result<std::shared_ptr<backend::Memory>> allocate(std::size_t size, MemoryKind kind) override;
  Result<std::shared_ptr<backend::Memory>> map_host_memory(void* address,
                                                           std::size_t size) override;
  backend::Stream& default_stream() override { return *default_stream_; }
  Result<std::shared_ptr<backend::Stream>> create_stream() override;
  Result<> synchronize() override;
  Result<> cancel() override;
  void note_refusal(const Diagnostic& reason) override;

  enum class WhenDropped : std::uint8_t { waits, frees_at_once };
  Result<std::shared_ptr<backend::Memory>> allocate_on_device(std::size_t size, WhenDropped how);
  Result<std::shared_ptr<backend::Memory>> borrow(void* address, std::size_t size);

  // Until it has loaded code, a device with no target gives the default one.
  [[nodiscard]] DeviceModel model() const;
  std::shared_ptr<EmuStream> add_stream();
  emu::Machine& machine() { return machine_; }
  emu::HostServices& host() { return host_; }
  // Null unless the process or this device is being observed.
  [[nodiscard]] observe::Observer* observer() const { return observer_; }
  // Null unless it is being checked.
  [[nodiscard]] observe::RaceCheck* races() const {
    return observer_ != nullptr ? observer_->races.get() : nullptr;
  }
  // Null unless launches have to run one at a time.
  [[nodiscard]] Turns* turns() const;
  // Waits for every stream, and leaves any fault to be reported.
  void drain();
  // The first fault stands until it is taken.
  void set_fault(const Diagnostic& fault);
  Result<> take_fault();

  std::optional<RocmRelease> rocm;  // Whose rules for loading it keeps to.

 private:
  class Memory;

  Result<TargetId> settle_target(ByteView image, std::string_view name);
  void become(const DeviceModel& model);
  Result<std::shared_ptr<backend::Memory>> adopt(emu::DeviceMemory::Claim claim, std::size_t size,
                                                 observe::Allocation::Kind kind,
                                                 emu::DeviceMemory::Charge charge = {},
                                                 WhenDropped how = WhenDropped::waits);

  std::unique_ptr<observe::Observer> own_observer_;
  observe::Observer* observer_ = own_observer_ ? own_observer_.get() : observe::Observer::get();
  FaultHandler on_fault_;
  emu::Machine machine_;
  emu::HostServices host_;

  mutable std::mutex mutex_;
  bool has_target_;
  DeviceModel model_{};
  DeviceInfo info_;
  std::optional<Diagnostic> fault_;
  std::vector<std::weak_ptr<emu::Queue>> queues_;
  std::shared_ptr<backend::Stream> default_stream_;
};

}  // namespace wavekiln
