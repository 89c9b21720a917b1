#include "emu/dispatch/launch.h"

#include "emu/dispatch/machine.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::emu {
namespace {

std::array<u32, 3> block_of(const DispatchPacket& packet) {
  const auto [x, y, z] = packet.workgroup_size;
  return {x, y, z};
}

constexpr std::array<u32, 3> no_cluster{1, 1, 1};
constexpr unsigned most_groups_per_cluster = 16;

GroupId id_within(const std::array<u32, 3>& size, u64 number) {
  const auto [x, y, z] = size;
  return {static_cast<u32>(number % x), static_cast<u32>(number / x % y),
          static_cast<u32>(number / x / y)};
}

// Empty if there is none. A runtime refuses all of these itself, with a better message.
std::string problem_of(const DispatchPacket& packet, const Kernel& kernel) {
  const Processor& processor = kernel.image.processor();
  const auto [x, y, z] = block_of(packet);
  if (const u64 workitems = u64{x} * y * z; workitems == 0 || workitems > 1024)
    return cat("workgroups of ", to_string(block_of(packet)));
  if (std::ranges::count(packet.grid_size, 0) != 0)
    return cat("a grid of ", to_string(packet.grid_size));
  if (packet.group_segment_size > processor.workgroup_lds_bytes())
    return cat(packet.group_segment_size, " bytes of LDS");
  if (packet.private_segment_size > processor.max_scratch_per_wave() / kernel.wave_size())
    return cat(packet.private_segment_size, " bytes of scratch for each work-item");
  return "";
}

}  // namespace

std::string to_string(const std::array<u32, 3>& id) {
  return cat('(', id[0], ", ", id[1], ", ", id[2], ')');
}

Result<Launch> Launch::of_packet(Machine& machine, u64 packet_address, Region queue) {
  Launch launch;
  const auto& packet = launch.packet_ = load<DispatchPacket>(pointer_to(packet_address));
  const Kernel& kernel = *TRY(machine.kernel_at(packet.kernel_object));
  if (const std::string problem = problem_of(packet, kernel); !problem.empty()) {
    return Diagnostic{Status::invalid_launch, "bad-packet",
                      cat("a packet for ", quote(kernel.metadata.name), " asks for ", problem),
                      "keep to the device's limits"};
  }
  launch.kernel_ = &kernel;
  launch.packet_address_ = packet_address;
  launch.queue_ = queue;
  launch.lds_bytes_ = align_up(launch.lds_used(), kernel.image.processor().lds_granule());
  if (packet.kernarg_address != 0)
    launch.arguments_ = {packet.kernarg_address, kernel.readable_argument_bytes()};
  launch.divide_grid();
  TRY(launch.form_clusters(no_cluster));
  return launch;
}

Result<> Launch::form_clusters(const std::array<u32, 3>& size) {
  const KernelMetadata& metadata = kernel_->metadata;
  const bool is_fixed = metadata.cluster != decltype(metadata.cluster){};
  const std::array<u32, 3> wanted = is_fixed && size == no_cluster ? metadata.cluster : size;
  if (wanted == no_cluster) return {};
  const auto refuse = [&](std::string_view reason, std::string fix) {
    return Diagnostic{Status::invalid_launch, "bad-cluster",
                      cat(quote(metadata.name), " cannot have clusters of ", to_string(wanted),
                          ", since ", reason),
                      std::move(fix)};
  };
  const Processor& processor = kernel_->image.processor();
  if (!processor.has_clusters())
    return refuse(cat(processor.name, " has none"), "launch it without clusters");
  if (is_fixed && wanted != metadata.cluster)
    return refuse(cat("it was compiled for ", to_string(metadata.cluster)), "ask for that size");
  u64 groups = 1;
  for (unsigned axis = 0; axis < 3; ++axis) {
    groups *= std::min(wanted[axis], most_groups_per_cluster + 1);
    if (wanted[axis] == 0 || groups_[axis] % wanted[axis] != 0) {
      return refuse(cat("they do not fill a grid of ", to_string(groups_)),
                    "make the grid a multiple of the cluster along each axis");
    }
  }
  if (groups > most_groups_per_cluster)
    return refuse(cat("one has at most ", most_groups_per_cluster, " workgroups"),
                  "make them smaller");
  cluster_ = wanted;
  return {};
}

void Launch::divide_grid() {
  const std::array<u32, 3> block = block_of(packet_);
  std::array<u32, 3> remainder{};
  for (unsigned axis = 0; axis < 3; ++axis) {
    whole_groups_[axis] = packet_.grid_size[axis] / block[axis];
    remainder[axis] = packet_.grid_size[axis] % block[axis];
    groups_[axis] = whole_groups_[axis] + (remainder[axis] != 0 ? 1 : 0);
  }
  for (unsigned partial = 0; partial < shapes_.size(); ++partial) {
    std::array<u32, 3> size{};
    for (unsigned axis = 0; axis < 3; ++axis)
      size[axis] = (bit_field(partial, axis, 1) != 0 ? remainder : block)[axis];
    shapes_[partial] = GroupShape(size, kernel_->wave_size());
  }
}

u64 Launch::wave_count() const {
  u64 count = 0;
  for (unsigned partial = 0; partial < shapes_.size(); ++partial) {
    u64 waves = shapes_[partial].waves();
    for (unsigned axis = 0; axis < 3; ++axis)
      waves *= bit_field(partial, axis, 1) != 0 ? 1 : whole_groups_[axis];
    count += waves;
  }
  return count;
}

GroupId Launch::any_group_id(u64 number) const {
  const unsigned members = groups_per_cluster();
  if (members == 1) return id_within(groups_, number);
  std::array<u32, 3> clusters{};
  for (unsigned axis = 0; axis < 3; ++axis) clusters[axis] = groups_[axis] / cluster_[axis];
  const GroupId cluster = id_within(clusters, number / members);
  GroupId id = id_within(cluster_, number % members);
  for (unsigned axis = 0; axis < 3; ++axis) id[axis] += cluster[axis] * cluster_[axis];
  return id;
}

u64 Launch::number_of(const GroupId& group) const {
  u64 cluster = 0;
  u64 member = 0;
  for (const unsigned axis : {2, 1, 0}) {
    cluster = cluster * (groups_[axis] / cluster_[axis]) + group[axis] / cluster_[axis];
    member = member * cluster_[axis] + group[axis] % cluster_[axis];
  }
  return cluster * groups_per_cluster() + member;
}

std::string Launch::describe() const {
  return cat(quote(kernel_->metadata.name), ", grid ", to_string(groups_), ", block ",
             to_string(block_of(packet_)));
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

}  // namespace wavekiln::emu
