#include "emu/loader/launch.h"

#include <algorithm>

#include "emu/memory/aperture.h"
#include "emu/memory/buffer_resource.h"
#include "emu/memory/locate.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

// Where the three parts lie in the launch's data.
constexpr u64 packet_at = 0;
constexpr u64 queue_at = 256;
constexpr u64 arguments_at = 512;
// Compilers widen loads, and hand-written kernels often understate their size.
constexpr u64 argument_slack = 256;

constexpr u64 lds_granule = 512;
constexpr u64 dynamic_stack_bytes = u64{16} * 1024;
constexpr u64 max_scratch_bytes = 131'056;  // For each lane: 13 bits of KiB for each wave.

// hsa_kernel_dispatch_packet_t.
struct DispatchPacket {
  u16 header;
  u16 dimensions;
  std::array<u16, 3> workgroup_size;
  u16 reserved0;
  std::array<u32, 3> grid_size;  // In work-items.
  u32 private_segment_size;
  u32 group_segment_size;
  u64 kernel_object;
  u64 kernarg_address;
  u64 reserved1;
  u64 completion_signal;
};
static_assert(sizeof(DispatchPacket) == 64);

constexpr u16 kernel_dispatch_packet = 2;
// HIP launches every grid as three-dimensional.
constexpr u16 grid_dimensions = 3;
// In amd_queue_t.
constexpr u64 shared_aperture_at = 0x40;
constexpr u64 private_aperture_at = 0x44;

std::array<u32, 3> axes(Dim3 size) { return {size.x, size.y, size.z}; }

Diagnostic too_much(const Kernel& kernel, u64 bytes, std::string_view of, u64 limit) {
  return {Status::invalid_launch, "resource-limit",
          cat("kernel ", quote(kernel.metadata.name), " needs ", bytes, " bytes of ", of,
              ", and the device has ", limit),
          "make its arrays smaller"};
}

}  // namespace

Result<Launch> Launch::prepare(const Kernel& kernel, const LaunchConfig& config,
                               std::span<const Argument> arguments) {
  Launch launch(kernel, config);
  const KernelDescriptor& descriptor = kernel.descriptor;
  launch.lds_used_ =
      u64{std::max(descriptor.lds_bytes, kernel.metadata.lds_bytes)} + config.dynamic_lds_bytes;
  if (launch.lds_used_ > max_lds_bytes)
    return too_much(kernel, launch.lds_used_, "LDS", max_lds_bytes);

  const u64 fixed_scratch = std::max(descriptor.scratch_bytes, kernel.metadata.scratch_bytes);
  if (fixed_scratch > max_scratch_bytes) {
    return too_much(kernel, fixed_scratch, "scratch for each work-item", max_scratch_bytes);
  }
  launch.scratch_bytes_per_lane_ =
      align_up(fixed_scratch + (descriptor.uses_dynamic_stack() ? dynamic_stack_bytes : 0), 16);

  launch.data_.resize(
      divide_up(arguments_at + kernel.metadata.kernarg_bytes + argument_slack, sizeof(Lanes)));
  launch.write_packet_and_queue();
  launch.write_arguments(arguments);

  launch.workitem_ids_.resize(launch.waves_per_group());
  std::array<u32, 3> id{};
  for (unsigned item = 0; item < launch.group_size(); ++item) {
    for (unsigned axis = 0; axis < 3; ++axis) {
      launch.workitem_ids_[item / wave_size][axis][item % wave_size] = id[axis];
    }
    for (unsigned axis = 0; axis < 3 && ++id[axis] == axes(config.block)[axis]; ++axis)
      id[axis] = 0;
  }
  return launch;
}

u64 Launch::lds_bytes() const { return align_up(lds_used_, lds_granule); }

void Launch::write_packet_and_queue() {
  DispatchPacket packet{.header = kernel_dispatch_packet,
                        .dimensions = grid_dimensions,
                        .private_segment_size = static_cast<u32>(scratch_bytes_per_lane_),
                        .group_segment_size = static_cast<u32>(lds_used_),
                        .kernel_object = kernel_->descriptor_address,
                        .kernarg_address = data().base + arguments_at};
  for (unsigned axis = 0; axis < 3; ++axis) {
    packet.workgroup_size[axis] = axes(config_.block)[axis];
    packet.grid_size[axis] = axes(config_.block)[axis] * axes(config_.grid)[axis];
  }
  store(pointer_to(data().base + packet_at), packet);
  store(pointer_to(data().base + queue_at + shared_aperture_at), shared_aperture);
  store(pointer_to(data().base + queue_at + private_aperture_at), private_aperture);
}

// The rest are zero: global offsets, remainders, and the features that a plain launch lacks.
u64 Launch::hidden_value(std::string_view kind) const {
  const unsigned axis = static_cast<unsigned>(kind.back() - 'x') % 3;
  if (kind.starts_with("hidden_block_count_")) return axes(config_.grid)[axis];
  if (kind.starts_with("hidden_group_size_")) return axes(config_.block)[axis];
  if (kind == "hidden_grid_dims") return grid_dimensions;
  if (kind == "hidden_dynamic_lds_size") return config_.dynamic_lds_bytes;
  if (kind == "hidden_private_base") return private_aperture;
  if (kind == "hidden_shared_base") return shared_aperture;
  if (kind == "hidden_queue_ptr") return data().base + queue_at;
  const auto* missing = std::ranges::find(missing_services, kind, &MissingService::hidden_argument);
  return missing != missing_services.end() ? u64{missing->aperture} << 32 : 0;
}

void Launch::write_arguments(std::span<const Argument> arguments) {
  for (const ArgumentMetadata& argument : kernel_->metadata.arguments) {
    std::byte* to = pointer_to(data().base + arguments_at + argument.offset);
    if (argument.is_hidden()) {
      const u64 value = hidden_value(argument.kind);
      std::memcpy(to, &value, std::min<std::size_t>(argument.size, sizeof value));
    } else if (!arguments.empty()) {
      std::ranges::copy(arguments.front().bytes(), to);
      arguments = arguments.subspan(1);
    }
  }
}

GroupId Launch::group_id(u64 number) const {
  const Dim3 grid = config_.grid;
  if (number < grid.x) return {static_cast<u32>(number), 0, 0};
  return {static_cast<u32>(number % grid.x), static_cast<u32>(number / grid.x % grid.y),
          static_cast<u32>(number / grid.x / grid.y)};
}

std::array<u32, 3> Launch::workitem_id(unsigned wave_number, unsigned lane) const {
  const auto& ids = workitem_ids_[wave_number];
  return {ids[0][lane], ids[1][lane], ids[2][lane]};
}

void Launch::start_wave(Wave& wave, const GroupId& group, u64 scratch_base) const {
  const KernelDescriptor& descriptor = kernel_->descriptor;
  // A card leaves registers as the last wave had them. Zero makes every run alike.
  std::fill_n(wave.slots.begin(), slot::end_of_file, 0);
  wave.set<u32>(slot::scc, 0);

  u16 next = 0;
  const auto give = [&](bool is_wanted, auto value) {
    if (is_wanted) wave.set(std::exchange(next, next + sizeof value / 4), value);
  };
  using enum UserSgpr;
  give(descriptor.wants(private_segment_buffer), BufferResource::for_scratch(scratch_base));
  give(descriptor.wants(dispatch_pointer), data().base + packet_at);
  give(descriptor.wants(queue_pointer), data().base + queue_at);
  give(descriptor.wants(kernarg_pointer), data().base + arguments_at);
  give(descriptor.wants(dispatch_id), u64{0});
  give(descriptor.wants(flat_scratch_init), scratch_base);
  give(descriptor.wants(private_segment_size), static_cast<u32>(scratch_bytes_per_lane_));

  next = descriptor.user_sgpr_count();
  for (unsigned axis = 0; axis < 3; ++axis) give(descriptor.wants_workgroup_id(axis), group[axis]);
  give(descriptor.wants_workgroup_info(), u32{wave.number == 0} << 31 | waves_per_group());
  give(descriptor.wants_scratch_offset(), static_cast<u32>(wave.number * scratch_bytes_per_wave()));

  const unsigned id_rows = std::min(descriptor.workitem_id_axes(), 3U);
  Lanes* vgprs = &wave.rows[row::first_vgpr];
  std::copy_n(workitem_ids_[wave.number].begin(), id_rows, vgprs);
  std::memset(vgprs + id_rows, 0, (kernel_->vgprs - id_rows) * sizeof(Lanes));

  const unsigned lanes = std::min(group_size() - wave.number * wave_size, wave_size);
  wave.set(slot::exec, all_lanes >> (wave_size - lanes));
  wave.mode = Mode::from(descriptor);
  wave.resume_at = kernel_->entry;
  wave.state = Wave::State::ready;
}

}  // namespace wavekiln::emu
