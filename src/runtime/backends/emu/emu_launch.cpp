#include "runtime/backends/emu/emu_launch.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cstring>

#include "emu/memory/aperture.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

using emu::u32;
using emu::u64;

constexpr u32 default_stack_bytes = 16 * 1024;

// What the device libraries' grid-wide functions read, their mg_info.
struct GridInfo {
  u64 multi_grid_barrier;
  u32 grid_number;
  u32 grid_count;  // Zero unless several devices cooperate.
  u64 workitems_before;
  u64 workitems;
  u64 barrier;
  u32 group_count;
};

u32 along(Dim3 size, unsigned axis) { return std::array{size.x, size.y, size.z}[axis]; }

u32 whole_groups(const LaunchConfig& config, unsigned axis) {
  return along(config.grid, axis) - (along(config.remainder, axis) != 0 ? 1 : 0);
}

Diagnostic too_much(const emu::Kernel& kernel, u64 bytes, std::string_view of, u64 limit) {
  return {Status::invalid_launch, "resource-limit",
          cat("kernel ", quote(kernel.metadata.name), " needs ", bytes, " bytes of ", of,
              ", and the device has ", limit),
          "make its arrays smaller"};
}

}  // namespace

Result<EmuLaunch> EmuLaunch::prepare(EmuDevice& device, emu::Queue& queue,
                                     const emu::Kernel& kernel, const LaunchConfig& config,
                                     std::span<const Argument> arguments) {
  EmuLaunch launch(device, config);
  emu::DispatchPacket& packet = launch.packet_;
  packet.kernel_object = kernel.descriptor_address;
  for (unsigned axis = 0; axis < 3; ++axis) {
    packet.workgroup_size[axis] = along(config.block, axis);
    packet.grid_size[axis] =
        whole_groups(config, axis) * along(config.block, axis) + along(config.remainder, axis);
  }
  TRY(launch.size_memory(kernel));
  TRY(launch.make_room_for_arguments(kernel.readable_argument_bytes()));
  if (config.cooperative) TRY(launch.prepare_to_cooperate());

  for (const ArgumentMetadata& argument : kernel.metadata.arguments) {
    std::byte* to = emu::pointer_to(packet.kernarg_address + argument.offset);
    if (argument.is_hidden()) {
      const u64 value = TRY(launch.hidden_value(argument.kind, queue));
      std::memcpy(to, &value, std::min<std::size_t>(argument.size, sizeof value));
    } else if (!arguments.empty()) {
      std::ranges::copy(arguments.front().bytes(), to);
      arguments = arguments.subspan(1);
    }
  }

  if (observe::Observer* observer = device.observer()) {
    ++observer->ledger.queued;
    launch.thread_ = syscall(SYS_gettid);
  }
  return launch;
}

Result<> EmuLaunch::size_memory(const emu::Kernel& kernel) {
  const KernelDescriptor& descriptor = kernel.descriptor;
  const KernelMetadata& metadata = kernel.metadata;
  const Processor& processor = kernel.image.processor();

  const u64 lds =
      u64{std::max(descriptor.lds_bytes, metadata.lds_bytes)} + config_.dynamic_lds_bytes;
  if (lds > processor.workgroup_lds_bytes())
    return too_much(kernel, lds, "LDS", processor.workgroup_lds_bytes());
  packet_.group_segment_size = lds;

  const u64 fixed = std::max(descriptor.scratch_bytes, metadata.scratch_bytes);
  const u64 most = processor.max_scratch_per_wave() / kernel.wave_size();
  if (fixed > most) return too_much(kernel, fixed, "scratch for each work-item", most);
  const bool has_stack = descriptor.uses_dynamic_stack() || metadata.uses_dynamic_stack;
  const u64 stack = config_.stack_bytes != 0 ? config_.stack_bytes : default_stack_bytes;
  packet_.private_segment_size = std::min<u64>(align_up(fixed + (has_stack ? stack : 0), 16), most);
  return {};
}

Result<> EmuLaunch::make_room_for_arguments(u64 bytes) {
  const emu::DeviceMemory& memory = device_->machine().memory();
  if (memory.placement() == emu::Placement::repeatable) {
    placed_ = TRY(memory.map(bytes, emu::Owner::launch));
    packet_.kernarg_address = emu::address_of(placed_.data());
  } else {
    on_heap_.resize(divide_up(bytes, sizeof(CacheLine)));
    packet_.kernarg_address = emu::address_of(on_heap_.data());
  }
  return {};
}

Result<> EmuLaunch::prepare_to_cooperate() {
  global_sync_ = std::make_unique<emu::GlobalWaveSync>();
  grid_info_ = TRY(device_->machine().memory().allocate(sizeof(GridInfo), emu::Owner::launch));
  const auto [x, y, z] = packet_.grid_size;
  store(emu::pointer_to(grid_info_->base()),
        GridInfo{.workitems = u64{x} * y * z,
                 .group_count = config_.grid.x * config_.grid.y * config_.grid.z});
  return {};
}

// The rest are zero: global offsets, and the features that a plain launch lacks.
Result<u64> EmuLaunch::hidden_value(std::string_view kind, emu::Queue& queue) const {
  const unsigned axis = static_cast<unsigned>(kind.back() - 'x') % 3;
  if (kind.starts_with("hidden_block_count_")) return whole_groups(config_, axis);
  if (kind.starts_with("hidden_remainder_")) return along(config_.remainder, axis);
  if (kind.starts_with("hidden_group_size_")) return along(config_.block, axis);
  // HIP launches every grid as three-dimensional.
  if (kind == "hidden_grid_dims") return packet_.dimensions;
  if (kind == "hidden_dynamic_lds_size") return config_.dynamic_lds_bytes;
  if (kind == "hidden_private_base") return emu::private_aperture;
  if (kind == "hidden_shared_base") return emu::shared_aperture;
  if (kind == "hidden_queue_ptr") return queue.address();
  if (kind == "hidden_hostcall_buffer") return device_->host().hostcall_buffer();
  if (kind == "hidden_heap_v1") return device_->host().heap();
  if (kind == "hidden_multigrid_sync_arg" && grid_info_) return grid_info_->base();
  return kind == "hidden_printf_buffer" ? u64{emu::printf_buffer_aperture} << 32 : 0;
}

Result<> EmuLaunch::run(emu::Launch& launch, const observe::Submission* submission) const {
  launch.global_sync = global_sync_.get();
  TRY(launch.form_clusters({config_.cluster.x, config_.cluster.y, config_.cluster.z}));
  emu::Machine& machine = device_->machine();
  observe::Observer* observer = device_->observer();
  if (observer == nullptr) return machine.run(launch);
  return observer->run(machine, launch,
                       {thread_, [&] { return device_->host().take_printed(); }, submission});
}

}  // namespace wavekiln
