// What HIP's runtime does before a launch reaches a card: it sizes the memory, lays out the
// arguments with their hidden tail, and fills in a dispatch packet.
//
// Code objects v3 to v6 differ only in which hidden arguments they have, and the metadata lists
// those, so nothing here looks at the version.
#pragma once

#include <sys/types.h>

#include "emu/interpreter/global_wave_sync.h"
#include "runtime/backends/emu/emu_device.h"

namespace wavekiln {

class EmuLaunch {
 public:
  // The grid, block and arguments must have been checked. The arguments are copied.
  static Result<EmuLaunch> prepare(EmuDevice& device, emu::Queue& queue, const emu::Kernel& kernel,
                                   const LaunchConfig& config, std::span<const Argument> arguments);

  // It is good for as long as this object lasts.
  [[nodiscard]] const emu::DispatchPacket& packet() const { return packet_; }

  // Once the queue has got to the packet.
  Result<> run(emu::Launch& launch, const observe::Submission* submission) const;

 private:
  struct alignas(64) CacheLine : std::array<std::byte, 64> {};

  EmuLaunch(EmuDevice& device, const LaunchConfig& config) : device_(&device), config_(config) {}

  Result<> size_memory(const emu::Kernel& kernel);
  Result<> make_room_for_arguments(std::uint64_t bytes);
  Result<> prepare_to_cooperate();
  [[nodiscard]] Result<std::uint64_t> hidden_value(std::string_view kind, emu::Queue& queue) const;

  EmuDevice* device_;
  LaunchConfig config_;
  emu::DispatchPacket packet_;
  pid_t thread_ = 0;  // The host's that asked for it.

  // The arguments are in one of these.
  std::vector<CacheLine> on_heap_;
  Mapping placed_;

  std::unique_ptr<emu::GlobalWaveSync> global_sync_;
  emu::DeviceMemory::Claim grid_info_;
};

}  // namespace wavekiln
