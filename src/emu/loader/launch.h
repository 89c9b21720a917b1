// The launch ABI: what the runtime and the command processor set up before a kernel's first
// instruction. In memory that is the AQL dispatch packet, the queue, and the arguments with their
// hidden tail. In registers it is whatever the descriptor asks for, in a fixed order.
//
// Code objects v3 to v6 differ only in which hidden arguments they have, and the metadata lists
// those, so nothing here looks at the version.
#pragma once

#include <functional>
#include <span>
#include <vector>

#include "emu/loader/group_shape.h"
#include "emu/loader/kernel.h"
#include "emu/services/global_wave_sync.h"
#include "emu/services/host_services.h"
#include "wavekiln/runtime.h"

namespace wavekiln::emu {

inline constexpr u32 default_stack_bytes = 16 * 1024;

// "(1, 0, 0)".
std::string to_string(const std::array<u32, 3>& id);

class Launch {
 public:
  // The grid, block and arguments must have been checked. The arguments are copied.
  static Result<Launch> prepare(const Kernel& kernel, const LaunchConfig& config,
                                std::span<const Argument> arguments, HostServices& host);

  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }
  [[nodiscard]] HostServices& host() const { return *host_; }
  [[nodiscard]] GlobalWaveSync* global_sync() const { return global_sync_.get(); }
  [[nodiscard]] u64 group_count() const {
    return u64{config_.grid.x} * config_.grid.y * config_.grid.z;
  }
  // In a whole workgroup, and in the whole grid.
  [[nodiscard]] unsigned waves_per_group() const { return shapes_.front().waves(); }
  [[nodiscard]] u64 wave_count() const;
  // What the kernel and the launch ask for, and what the workgroup really gets.
  [[nodiscard]] u64 lds_used() const { return lds_used_; }
  [[nodiscard]] u64 lds_bytes() const;
  [[nodiscard]] u64 scratch_bytes_per_wave() const {
    return scratch_bytes_per_lane_ * kernel_->wave_size();
  }
  [[nodiscard]] Region data() const { return data_; }
  [[nodiscard]] const std::byte* arguments() const;
  // How many SGPRs and VGPRs, from the first, hold something when a wave starts.
  [[nodiscard]] unsigned given_sgprs() const;
  [[nodiscard]] unsigned given_vgprs() const;

  // With one, waves take turns in a random order that depends on nothing else.
  std::optional<u64> schedule_seed;
  // Called when waves have done nothing but poll for a while, as they do for the host or a kernel.
  std::function<void()> on_waiting;

  // x counts fastest.
  [[nodiscard]] GroupId group_id(u64 number) const;
  [[nodiscard]] const GroupShape& shape_of(const GroupId& group) const;

  // "'saxpy', grid (4, 1, 1), block (256, 1, 1)".
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] Diagnostic report(const Fault& fault, const GroupId& group, unsigned wave,
                                  unsigned lane) const;

  // Fills in Wave::start. The wave's number and memory must be set. `scratch_base` is that of the
  // group's first wave.
  void prepare_wave(Wave& wave, const GroupShape& shape, u64 scratch_base) const;

 private:
  Launch(const Kernel& kernel, const LaunchConfig& config, HostServices& host)
      : kernel_(&kernel), config_(config), host_(&host) {}

  [[nodiscard]] Result<u64> hidden_value(std::string_view kind) const;
  Result<> size_memory();
  Result<> make_room_for_data();
  Result<> prepare_to_cooperate();
  void write_packet_and_queue();
  Result<> write_arguments(std::span<const Argument> arguments);
  void make_shapes();
  void give_user_sgprs(Wave& wave, u64 scratch_base) const;
  void give_system_sgprs(Wave& wave) const;

  const Kernel* kernel_;
  LaunchConfig config_;
  HostServices* host_;
  std::unique_ptr<GlobalWaveSync> global_sync_;
  std::unique_ptr<AddressSpace::Claim> grid_info_;
  u64 lds_used_ = 0;
  u64 scratch_bytes_per_lane_ = 0;
  Region data_;  // In one of the next two. The first is of its type only for the alignment.
  std::vector<Lanes> data_on_heap_;
  Mapping placed_data_;
  // The index has a bit for each axis along which the workgroup is partial.
  std::array<GroupShape, 8> shapes_;
};

}  // namespace wavekiln::emu
