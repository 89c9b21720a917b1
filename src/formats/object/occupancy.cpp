#include "formats/object/occupancy.h"

#include <algorithm>

namespace wavekiln {
namespace {

constexpr unsigned simds = 4;

unsigned waves_by_sgprs(unsigned sgprs, const Processor& processor) {
  const unsigned in_file = processor.major >= 8 ? 800 : 512;
  return in_file / std::max(sgprs, 1U);
}

unsigned waves_by_lds(const KernelMetadata& kernel, const Processor& processor) {
  const unsigned group_size = kernel.max_workgroup_size != 0 ? kernel.max_workgroup_size : 1024;
  const std::uint64_t groups = processor.shared_lds_bytes() / kernel.lds_bytes;
  const std::uint64_t waves = groups * divide_up(group_size, kernel.is_wave32() ? 32 : 64);
  return std::min<std::uint64_t>(divide_up(waves, simds), processor.waves_per_simd());
}

}  // namespace

Occupancy occupancy_of(const KernelMetadata& kernel, const Processor& processor) {
  Occupancy occupancy{processor.waves_per_simd(), processor.waves_per_simd(), "hardware"};
  const auto limit = [&](std::string_view resource, unsigned waves) {
    if (waves < occupancy.waves) occupancy = {waves, occupancy.most_waves, resource};
  };
  const bool wave32 = kernel.is_wave32();
  limit("vgprs", processor.vgprs_per_simd(wave32) /
                     align_up(std::max(kernel.vgprs, 1U), processor.vgpr_allocation(wave32)));
  if (processor.allocates_sgprs()) limit("sgprs", waves_by_sgprs(kernel.sgprs, processor));
  if (kernel.lds_bytes != 0) limit("lds", waves_by_lds(kernel, processor));
  return occupancy;
}

}  // namespace wavekiln
