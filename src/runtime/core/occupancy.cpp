#include "runtime/core/occupancy.h"

#include <algorithm>

#include "formats/target/target_id.h"
#include "support/bytes.h"

namespace wavekiln {
namespace {

constexpr std::uint64_t sgprs_per_simd = 800;
constexpr std::uint64_t sgpr_granule = 16;

}  // namespace

bool is_occupancy_known(const DeviceInfo& device) {
  const auto target = TargetId::parse(device.target);
  return target && target->processor->is_emulated();
}

unsigned compute_units_for(const DeviceInfo& device, const KernelInfo& kernel) {
  return device.compute_units * (device.wave_size == 32 && !kernel.spans_compute_units ? 2 : 1);
}

unsigned workitems_per_compute_unit(const DeviceInfo& device, const KernelInfo& kernel) {
  const Processor& processor = *TargetId::parse(device.target)->processor;
  const bool wave32 = kernel.wave_size == 32;
  const std::uint64_t vgprs =
      align_up(std::max(kernel.vgprs, 1U), processor.vgpr_allocation(wave32));
  const std::uint64_t sgprs = align_up(std::max(kernel.sgprs, 1U), sgpr_granule);
  // HIP counts on no more, even where a SIMD has ten slots.
  std::uint64_t waves = processor.is_rdna() ? 16 : 8;
  waves = std::min(waves, processor.vgprs_per_simd(wave32) / vgprs);
  if (processor.allocates_sgprs()) waves = std::min(waves, sgprs_per_simd / sgprs);
  const unsigned simds =
      simds_per_compute_unit * device.compute_units / compute_units_for(device, kernel);
  return simds * waves * kernel.wave_size;
}

unsigned groups_per_compute_unit(const DeviceInfo& device, const KernelInfo& kernel,
                                 unsigned group_size, std::uint64_t dynamic_lds_bytes) {
  if (group_size > device.max_workgroup_size || dynamic_lds_bytes > device.lds_bytes) return 0;
  const std::uint64_t by_registers =
      workitems_per_compute_unit(device, kernel) / align_up(group_size, kernel.wave_size);
  const std::uint64_t lds = kernel.lds_bytes + dynamic_lds_bytes;
  return lds == 0 ? by_registers : std::min(by_registers, device.lds_bytes / lds);
}

}  // namespace wavekiln
