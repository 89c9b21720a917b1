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

DeviceInfo describe_emulator(const TargetId& target, std::uint64_t memory_bytes);

class EmuDevice final : public backend::Device {
 public:
  EmuDevice(std::optional<TargetId> target, const emu::Machine::Settings& settings,
            FaultHandler on_fault);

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

  emu::Machine& machine() { return machine_; }
  emu::HostServices& host() { return host_; }
  // Null unless the process is being observed.
  [[nodiscard]] observe::Observer* observer() const { return observer_; }
  // Null unless the run has to be repeatable.
  [[nodiscard]] Turns* turns() const;
  // Waits for every stream, and leaves any fault to be reported.
  void drain();
  // The first fault stands until it is taken.
  void set_fault(const Diagnostic& fault);
  Result<> take_fault();

 private:
  class Memory;

  Result<TargetId> settle_target(ByteView image, std::string_view name);
  Result<std::shared_ptr<backend::Memory>> adopt(std::unique_ptr<emu::AddressSpace::Claim> claim,
                                                 std::size_t size, observe::Allocation::Kind kind);
  std::shared_ptr<backend::Stream> add_stream();

  observe::Observer* observer_ = observe::Observer::get();
  FaultHandler on_fault_;
  emu::Machine machine_;
  emu::HostServices host_;
  std::atomic<std::uint64_t> allocated_bytes_ = 0;
  mutable std::mutex mutex_;
  std::optional<TargetId> target_;
  DeviceInfo info_;
  std::optional<Diagnostic> fault_;
  std::vector<std::weak_ptr<emu::Queue>> queues_;
  std::shared_ptr<backend::Stream> default_stream_;
};

}  // namespace wavekiln
