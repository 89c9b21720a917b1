// A dispatch packet, checked and worked out: its kernel, its workgroups and the memory they get.
#pragma once

#include "emu/dispatch/group_shape.h"
#include "emu/dispatch/kernel.h"
#include "emu/dispatch/packet.h"

namespace wavekiln::emu {

class Machine;

// "(1, 0, 0)".
std::string to_string(const std::array<u32, 3>& id);

class Launch {
 public:
  // The packet lies in `queue`, which starts with an amd_queue_t.
  static Result<Launch> of_packet(Machine& machine, u64 packet_address, Region queue);

  [[nodiscard]] const Kernel& kernel() const { return *kernel_; }

  // What its waves may read besides the device's allocations.
  [[nodiscard]] Region arguments() const { return arguments_; }
  [[nodiscard]] Region queue() const { return queue_; }
  [[nodiscard]] u64 packet_address() const { return packet_address_; }

  // In workgroups.
  [[nodiscard]] const std::array<u32, 3>& grid() const { return groups_; }
  [[nodiscard]] u64 group_count() const { return u64{groups_[0]} * groups_[1] * groups_[2]; }
  // In a whole workgroup, and in the whole grid.
  [[nodiscard]] unsigned waves_per_group() const { return shapes_.front().waves(); }
  [[nodiscard]] u64 wave_count() const;

  // What the packet asks for, and what the workgroup really gets.
  [[nodiscard]] u64 lds_used() const { return packet_.group_segment_size; }
  [[nodiscard]] u64 lds_bytes() const { return lds_bytes_; }
  [[nodiscard]] u64 scratch_bytes_per_lane() const { return packet_.private_segment_size; }
  [[nodiscard]] u64 scratch_bytes_per_wave() const {
    return scratch_bytes_per_lane() * kernel_->wave_size();
  }

  // Gathers the workgroups in clusters of that size, unless the kernel was compiled for one.
  Result<> form_clusters(const std::array<u32, 3>& size);
  // Without clusters, these are ones.
  [[nodiscard]] const std::array<u32, 3>& cluster() const { return cluster_; }
  [[nodiscard]] unsigned groups_per_cluster() const {
    return cluster_[0] * cluster_[1] * cluster_[2];
  }

  // x counts fastest, and a cluster's workgroups follow one another.
  [[nodiscard]] GroupId group_id(u64 number) const {
    const bool is_in_first_row = number < groups_[0] && groups_per_cluster() == 1;
    return is_in_first_row ? GroupId{static_cast<u32>(number), 0, 0} : any_group_id(number);
  }
  [[nodiscard]] u64 number_of(const GroupId& group) const;
  [[nodiscard]] const GroupShape& shape_of(const GroupId& group) const {
    unsigned partial = 0;
    for (unsigned axis = 0; axis < 3; ++axis)
      partial |= unsigned{group[axis] == whole_groups_[axis]} << axis;
    return shapes_[partial];
  }

  // "'saxpy', grid (4, 1, 1), block (256, 1, 1)".
  [[nodiscard]] std::string describe() const;
  [[nodiscard]] Diagnostic report(const Fault& fault, const GroupId& group, unsigned wave,
                                  unsigned lane) const;

  // Options, which no packet holds.
  // For a cooperative launch.
  GlobalWaveSync* global_sync = nullptr;
  // With one, waves take turns in a random order that depends on nothing else.
  std::optional<u64> schedule_seed;
  // Whether the debug trap, s_trap 3, stops the dispatch.
  bool stops_at_traps = false;
  // Called when waves have done nothing but poll for a while, as they do for the host or a kernel.
  std::function<void()> on_waiting;

 private:
  Launch() = default;

  void divide_grid();
  [[nodiscard]] GroupId any_group_id(u64 number) const;

  const Kernel* kernel_ = nullptr;
  DispatchPacket packet_;
  u64 packet_address_ = 0;
  u64 lds_bytes_ = 0;
  Region arguments_;
  Region queue_;
  std::array<u32, 3> groups_{};
  std::array<u32, 3> cluster_{1, 1, 1};
  std::array<u32, 3> whole_groups_{};
  // The index has a bit for each axis along which the workgroup is partial.
  std::array<GroupShape, 8> shapes_;
};

}  // namespace wavekiln::emu
