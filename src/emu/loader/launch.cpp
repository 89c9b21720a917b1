#include "emu/loader/launch.h"

#include <algorithm>

#include "emu/memory/aperture.h"
#include "emu/memory/buffer_resource.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

// Where the three parts lie in the launch's data.
constexpr u64 packet_at = 0;
constexpr u64 queue_at = 256;
constexpr u64 arguments_at = 512;
// Compilers widen loads, and hand-written kernels often understate their size.
constexpr u64 argument_slack = 256;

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

// Values follow one another, with no gap for those that are not wanted.
struct SgprFiller {
  Wave& wave;
  unsigned next;

  void operator()(bool is_wanted, auto value) {
    if (is_wanted) wave.set(std::exchange(next, next + sizeof value / 4), value);
  }
};

std::array<u32, 3> axes(Dim3 size) { return {size.x, size.y, size.z}; }

u32 whole_groups(const LaunchConfig& config, unsigned axis) {
  return axes(config.grid)[axis] - (axes(config.remainder)[axis] != 0 ? 1 : 0);
}

u32 workitems(const LaunchConfig& config, unsigned axis) {
  return whole_groups(config, axis) * axes(config.block)[axis] + axes(config.remainder)[axis];
}

Diagnostic too_much(const Kernel& kernel, u64 bytes, std::string_view of, u64 limit) {
  return {Status::invalid_launch, "resource-limit",
          cat("kernel ", quote(kernel.metadata.name), " needs ", bytes, " bytes of ", of,
              ", and the device has ", limit),
          "make its arrays smaller"};
}

}  // namespace

std::string to_string(const std::array<u32, 3>& id) {
  return cat('(', id[0], ", ", id[1], ", ", id[2], ')');
}

Result<Launch> Launch::prepare(const Kernel& kernel, const LaunchConfig& config,
                               std::span<const Argument> arguments, HostServices& host) {
  Launch launch(kernel, config, host);
  TRY(launch.size_memory());
  TRY(launch.make_room_for_data());
  if (config.cooperative) TRY(launch.prepare_to_cooperate());
  launch.write_packet_and_queue();
  TRY(launch.write_arguments(arguments));
  launch.make_shapes();
  return launch;
}

Result<> Launch::size_memory() {
  const KernelDescriptor& descriptor = kernel_->descriptor;
  const KernelMetadata& metadata = kernel_->metadata;
  lds_used_ = u64{std::max(descriptor.lds_bytes, metadata.lds_bytes)} + config_.dynamic_lds_bytes;
  const u64 most_lds = kernel_->image.processor().workgroup_lds_bytes();
  if (lds_used_ > most_lds) return too_much(*kernel_, lds_used_, "LDS", most_lds);

  const u64 fixed = std::max(descriptor.scratch_bytes, metadata.scratch_bytes);
  const u64 max_scratch_bytes =
      kernel_->image.processor().max_scratch_per_wave() / kernel_->wave_size();
  if (fixed > max_scratch_bytes) {
    return too_much(*kernel_, fixed, "scratch for each work-item", max_scratch_bytes);
  }
  const bool has_stack = descriptor.uses_dynamic_stack() || metadata.uses_dynamic_stack;
  const u64 stack = config_.stack_bytes != 0 ? config_.stack_bytes : default_stack_bytes;
  scratch_bytes_per_lane_ =
      std::min<u64>(align_up(fixed + (has_stack ? stack : 0), 16), max_scratch_bytes);
  return {};
}

Result<> Launch::make_room_for_data() {
  const KernelDescriptor& descriptor = kernel_->descriptor;
  const u64 preloaded_end = 4 * (descriptor.first_preloaded() + descriptor.preloaded_count());
  const u64 argument_bytes = std::max<u64>(kernel_->metadata.kernarg_bytes, preloaded_end);
  data_.size = align_up(arguments_at + argument_bytes + argument_slack, sizeof(Lanes));
  if (host_->memory().placement() == Placement::repeatable) {
    placed_data_ = TRY(host_->memory().map(data_.size, Owner::launch));
    data_.base = address_of(placed_data_.data());
  } else {
    data_on_heap_.resize(data_.size / sizeof(Lanes));
    data_.base = address_of(data_on_heap_.data());
  }
  return {};
}

const std::byte* Launch::arguments() const { return pointer_to(data_.base + arguments_at); }

Result<> Launch::prepare_to_cooperate() {
  global_sync_ = std::make_unique<GlobalWaveSync>();
  grid_info_ = TRY(host_->memory().allocate(sizeof(GridInfo), Owner::launch));
  const u64 all = u64{workitems(config_, 0)} * workitems(config_, 1) * workitems(config_, 2);
  store(pointer_to(grid_info_->base()),
        GridInfo{.workitems = all, .group_count = static_cast<u32>(group_count())});
  return {};
}

void Launch::make_shapes() {
  for (unsigned partial = 0; partial < shapes_.size(); ++partial) {
    std::array<u32, 3> size{};
    for (unsigned axis = 0; axis < 3; ++axis)
      size[axis] = axes(bit_field(partial, axis, 1) != 0 ? config_.remainder : config_.block)[axis];
    shapes_[partial] = GroupShape(size, kernel_->wave_size());
  }
}

const GroupShape& Launch::shape_of(const GroupId& group) const {
  unsigned partial = 0;
  for (unsigned axis = 0; axis < 3; ++axis)
    partial |= unsigned{group[axis] == whole_groups(config_, axis)} << axis;
  return shapes_[partial];
}

u64 Launch::wave_count() const {
  u64 count = 0;
  for (unsigned partial = 0; partial < shapes_.size(); ++partial) {
    u64 waves = shapes_[partial].waves();
    for (unsigned axis = 0; axis < 3; ++axis)
      waves *= bit_field(partial, axis, 1) != 0 ? 1 : whole_groups(config_, axis);
    count += waves;
  }
  return count;
}

u64 Launch::lds_bytes() const {
  return align_up(lds_used_, kernel_->image.processor().lds_granule());
}

void Launch::write_packet_and_queue() {
  DispatchPacket packet{.header = kernel_dispatch_packet,
                        .dimensions = grid_dimensions,
                        .private_segment_size = static_cast<u32>(scratch_bytes_per_lane_),
                        .group_segment_size = static_cast<u32>(lds_used_),
                        .kernel_object = kernel_->descriptor_address,
                        .kernarg_address = data().base + arguments_at};
  for (unsigned axis = 0; axis < 3; ++axis) {
    packet.workgroup_size[axis] = axes(config_.block)[axis];
    packet.grid_size[axis] = workitems(config_, axis);
  }
  store(pointer_to(data().base + packet_at), packet);
  store(pointer_to(data().base + queue_at + shared_aperture_at), shared_aperture);
  store(pointer_to(data().base + queue_at + private_aperture_at), private_aperture);
}

// The rest are zero: global offsets, and the features that a plain launch lacks.
Result<u64> Launch::hidden_value(std::string_view kind) const {
  const unsigned axis = static_cast<unsigned>(kind.back() - 'x') % 3;
  if (kind.starts_with("hidden_block_count_")) return whole_groups(config_, axis);
  if (kind.starts_with("hidden_remainder_")) return axes(config_.remainder)[axis];
  if (kind.starts_with("hidden_group_size_")) return axes(config_.block)[axis];
  if (kind == "hidden_grid_dims") return grid_dimensions;
  if (kind == "hidden_dynamic_lds_size") return config_.dynamic_lds_bytes;
  if (kind == "hidden_private_base") return private_aperture;
  if (kind == "hidden_shared_base") return shared_aperture;
  if (kind == "hidden_queue_ptr") return data().base + queue_at;
  if (kind == "hidden_hostcall_buffer") return host_->hostcall_buffer();
  if (kind == "hidden_heap_v1") return host_->heap();
  if (kind == "hidden_multigrid_sync_arg" && grid_info_) return grid_info_->base();
  return kind == "hidden_printf_buffer" ? u64{printf_buffer_aperture} << 32 : 0;
}

Result<> Launch::write_arguments(std::span<const Argument> arguments) {
  for (const ArgumentMetadata& argument : kernel_->metadata.arguments) {
    std::byte* to = pointer_to(data().base + arguments_at + argument.offset);
    if (argument.is_hidden()) {
      const u64 value = TRY(hidden_value(argument.kind));
      std::memcpy(to, &value, std::min<std::size_t>(argument.size, sizeof value));
    } else if (!arguments.empty()) {
      std::ranges::copy(arguments.front().bytes(), to);
      arguments = arguments.subspan(1);
    }
  }
  return {};
}

GroupId Launch::group_id(u64 number) const {
  const Dim3 grid = config_.grid;
  if (number < grid.x) return {static_cast<u32>(number), 0, 0};
  return {static_cast<u32>(number % grid.x), static_cast<u32>(number / grid.x % grid.y),
          static_cast<u32>(number / grid.x / grid.y)};
}

std::string Launch::describe() const {
  return cat(quote(kernel_->metadata.name), ", grid ", to_string(axes(config_.grid)), ", block ",
             to_string(axes(config_.block)));
}

Diagnostic Launch::report(const Fault& fault, const GroupId& group, unsigned wave,
                          unsigned lane) const {
  const auto& ids = shape_of(group).ids_of(wave);
  const std::array workitem{ids[0][lane], ids[1][lane], ids[2][lane]};
  return {fault.status,
          fault.rule,
          cat("kernel ", quote(kernel_->metadata.name), ' ', fault.what),
          fault.fix,
          cat("at ", kernel_->code->describe(fault.address), "\nin workgroup ", to_string(group),
              ", wave ", wave, ", lane ", lane, ": work-item ", to_string(workitem),
              fault.detail.empty() ? "" : "\n", fault.detail),
          kernel_->code->source_of(fault.address)};
}

void Launch::give_user_sgprs(Wave& wave, u64 scratch_base) const {
  const KernelDescriptor& descriptor = kernel_->descriptor;
  const Processor& processor = kernel_->image.processor();
  SgprFiller give{wave, 0};
  using enum UserSgpr;
  give(descriptor.wants(private_segment_buffer),
       BufferResource::for_scratch(scratch_base, processor, wave.lane_count()));
  give(descriptor.wants(dispatch_pointer), data().base + packet_at);
  give(descriptor.wants(queue_pointer), data().base + queue_at);
  give(descriptor.wants(kernarg_pointer), data().base + arguments_at);
  give(descriptor.wants(dispatch_id), u64{0});
  give(descriptor.wants(flat_scratch_init),
       processor.has_scratch_offset() ? scratch_bytes_per_lane_ << 32 : scratch_base);
  give(descriptor.wants(private_segment_size), static_cast<u32>(scratch_bytes_per_lane_));
  const u64 preloaded = data().base + arguments_at + 4 * descriptor.first_preloaded();
  for (unsigned dword = 0; dword < descriptor.preloaded_count(); ++dword) {
    give(true, load<u32>(pointer_to(preloaded + 4 * dword)));
  }
}

// The workgroup's id is left as zeros.
void Launch::give_system_sgprs(Wave& wave) const {
  const KernelDescriptor& descriptor = kernel_->descriptor;
  const Processor& processor = kernel_->image.processor();
  SgprFiller give{wave, descriptor.user_sgpr_count()};
  if (processor.has_workgroup_ids_in_ttmps()) {
    wave.set<u32>(slot::first_ttmp + 8, u32{wave.number} << 25);
  } else {
    for (unsigned axis = 0; axis < 3; ++axis) give(descriptor.wants_workgroup_id(axis), u32{0});
  }
  const u32 place =
      u32{wave.number == 0} << 31 | (processor.is_rdna() ? u32{wave.number} << 20 : 0);
  give(descriptor.wants_workgroup_info(), place | static_cast<u32>(wave.group.size()));
  if (processor.has_architected_scratch()) {
    wave.set(flat_scratch_slot(processor), wave.memory.scratch.base);
  } else {
    give(descriptor.wants_scratch_offset(),
         static_cast<u32>(wave.number * scratch_bytes_per_wave()));
  }
}

unsigned Launch::given_sgprs() const {
  const KernelDescriptor& descriptor = kernel_->descriptor;
  const Processor& processor = kernel_->image.processor();
  unsigned count = descriptor.user_sgpr_count() + (descriptor.wants_workgroup_info() ? 1 : 0);
  for (unsigned axis = 0; axis < 3 && !processor.has_workgroup_ids_in_ttmps(); ++axis)
    count += descriptor.wants_workgroup_id(axis) ? 1 : 0;
  return count +
         (descriptor.wants_scratch_offset() && !processor.has_architected_scratch() ? 1 : 0);
}

unsigned Launch::given_vgprs() const {
  if (kernel_->image.processor().packs_workitem_ids()) return 1;
  return std::min(kernel_->descriptor.workitem_id_axes(), 3U);
}

void Launch::prepare_wave(Wave& wave, const GroupShape& shape, u64 scratch_base) const {
  // A card leaves registers as the last wave had them. Zero makes every run alike.
  std::fill_n(wave.slots.begin(), slot::end_of_file, 0);
  wave.set<u64>(slot::hidden_flat_scratch, 0);
  give_user_sgprs(wave, scratch_base);
  give_system_sgprs(wave);
  wave.set(slot::exec, shape.lanes_of(wave.number));

  WaveStart& start = wave.start;
  std::copy_n(wave.slots.begin(), start.slots.size(), start.slots.begin());
  start.flat_scratch = wave.get<u64>(slot::hidden_flat_scratch);
  start.vgprs = shape.ids_of(wave.number);
  start.given_rows = given_vgprs();
  start.rows = kernel_->registers.rows();
  const KernelDescriptor& descriptor = kernel_->descriptor;
  for (unsigned axis = start.given_rows; axis < std::min(descriptor.workitem_id_axes(), 3U);
       ++axis) {
    for (unsigned lane = 0; lane < row_lanes; ++lane)
      start.vgprs[0][lane] |= start.vgprs[axis][lane] << 10 * axis;
  }
  start.has_ids_in_ttmps = kernel_->image.processor().has_workgroup_ids_in_ttmps();
  for (unsigned axis = 0, next = descriptor.user_sgpr_count(); axis < 3; ++axis)
    start.group_id_slots[axis] = descriptor.wants_workgroup_id(axis) ? next++ : slot::discard;
  start.mode = kernel_->mode();
  const Lanes& ids = start.vgprs[0];
  u32 strays = 0;
  for (unsigned lane = 0; lane < wave.lane_count(); ++lane) strays |= ids[lane] ^ (ids[0] + lane);
  start.entry = strays == 0 ? kernel_->entry_if_ids_count_up
                            : kernel_->program->steps_at(kernel_->entry_pc, start.mode);
}

}  // namespace wavekiln::emu
