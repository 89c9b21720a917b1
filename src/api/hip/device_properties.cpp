#include "api/hip/device_properties.h"

#include <algorithm>
#include <climits>
#include <map>

#include "api/hip/release.h"
#include "emu/texture/objects.h"
#include "runtime/core/occupancy.h"
#include "support/text.h"

namespace wavekiln::hip {
namespace {

// Atomics, doubles, votes, ballots and shuffles (bits 0 to 10), system fences and 3D grids.
constexpr unsigned architecture_flags = 0x7ff | 1U << 12 | 1U << 15;
// s_memtime counts nanoseconds.
constexpr int clock_khz = 1'000'000;
// s_memrealtime counts in tens of nanoseconds.
constexpr int wall_clock_khz = 100'000;
constexpr int async_engines = 8;

int limited(std::size_t value) { return static_cast<int>(std::min<std::size_t>(value, INT_MAX)); }

// In texels.
struct TextureLimits {
  explicit TextureLimits(const DeviceState& device) {
    if (!emu::tex::has_images(device.emulator.model().processor())) return;
    across = emu::tex::most_texels_across;
    slices = emu::tex::most_slices;
    in_buffer = INT_MAX;
  }

  int across = 0;
  int slices = 0;
  int in_buffer = 0;
};

}  // namespace

DeviceProperties properties_of(const DeviceState& state) {
  const DeviceInfo device = state.device.info();
  const DeviceModel model = state.emulator.model();
  const Processor& processor = model.processor();
  const Card& card = model.card;
  const int height = release() < 6 ? limited(device.max_grid.y) : most_blocks_high;
  const int group = limited(device.max_workgroup_size);
  const auto [across, slices, in_buffer] = TextureLimits(state);
  DeviceProperties properties{
      .total_global_memory = device.memory_bytes,
      .shared_memory_per_block = device.lds_bytes,
      .registers_per_block =
          limited(std::size_t{model.simds_per_compute_unit()} * device.wave_size *
                  processor.vgprs_per_simd(processor.has_wave32)),
      .warp_size = limited(device.wave_size),
      .max_threads_per_block = group,
      .max_block_size = {group, group, group},
      .max_grid_size = {limited(device.max_grid.x), height, height},
      .clock_khz = limited(card.clock_mhz) * 1000,
      .memory_clock_khz = limited(card.memory_clock_mhz) * 1000,
      .memory_bus_width = limited(card.memory_bus_bits),
      .total_constant_memory = INT_MAX,
      .major = limited(processor.major),
      .minor = limited(processor.minor),
      .multiprocessor_count = limited(device.compute_units),
      .l2_cache_size = limited(card.cache_kib[1]) << 10,
      .max_threads_per_multiprocessor =
          limited(simds_per_compute_unit * processor.waves_per_simd() * device.wave_size),
      .instruction_clock_khz = clock_khz,
      .architecture_flags = architecture_flags,
      .concurrent_kernels = 1,
      .pci_bus = limited(state.identity.pci_bus()),
      .shared_memory_per_multiprocessor = device.lds_bytes,
      .can_map_host_memory = 1,
      .gcn_arch = limited(processor.major * 100 + processor.minor * 10 + processor.stepping),
      .integrated = int{card.shares_host_memory},
      .cooperative_launch = 1,
      .texture_limits = {in_buffer, across, across, across, across, across, slices},
      .memory_pitch = INT_MAX,
      .texture_alignment = 256,
      .texture_pitch_alignment = 256,

      .managed_memory = 1,
      .concurrent_managed_access = 1,
      .pageable_memory_access = int{state.emulator.memory().reaches_pageable_memory()},
  };
  device.name.copy(properties.name.data(), properties.name.size() - 1);
  device.target.copy(properties.gcn_arch_name.data(), properties.gcn_arch_name.size() - 1);
  return properties;
}

DeviceProperties6 later_properties_of(const DeviceState& device) {
  const DeviceProperties it = properties_of(device);
  const auto [across, slices, in_buffer] = TextureLimits(device);
  DeviceProperties6 converted{
      .name = it.name,
      .total_global_memory = it.total_global_memory,
      .shared_memory_per_block = it.shared_memory_per_block,
      .registers_per_block = it.registers_per_block,
      .warp_size = it.warp_size,
      .memory_pitch = it.memory_pitch,
      .max_threads_per_block = it.max_threads_per_block,
      .max_block_size = it.max_block_size,
      .max_grid_size = it.max_grid_size,
      .clock_khz = it.clock_khz,
      .total_constant_memory = it.total_constant_memory,
      .major = it.major,
      .minor = it.minor,
      .texture_alignment = it.texture_alignment,
      .texture_pitch_alignment = it.texture_pitch_alignment,
      .device_overlap = 1,
      .multiprocessor_count = it.multiprocessor_count,
      .integrated = it.integrated,
      .can_map_host_memory = it.can_map_host_memory,
      // ROCm gives no limits for cube maps, or for the kinds of plane and volume.
      // clang-format off
      .texture_and_surface_limits = {
          across, in_buffer, in_buffer,  across, across,  0, 0,  0, 0, 0,  0, 0,
          across, across, slices,  0, 0, 0,  0,  across, slices,  across, across, slices,  0, 0,
          across,  across, across,  across, across, slices,  across, slices,  across, across, slices},
      // clang-format on
      .surface_alignment = it.texture_alignment,
      .concurrent_kernels = it.concurrent_kernels,
      .ecc_enabled = it.ecc_enabled,
      .pci_bus = it.pci_bus,
      .async_engine_count = async_engines,
      .unified_addressing = 1,
      .memory_clock_khz = it.memory_clock_khz,
      .memory_bus_width = it.memory_bus_width,
      .l2_cache_size = it.l2_cache_size,
      .persisting_l2_cache_size = it.l2_cache_size,
      .max_threads_per_multiprocessor = it.max_threads_per_multiprocessor,
      .stream_priorities = 1,
      .l1_caches = {1, 1},
      .shared_memory_per_multiprocessor = it.shared_memory_per_multiprocessor,
      .registers_per_multiprocessor = it.registers_per_block,
      .managed_memory = it.managed_memory,
      .host_native_atomics = 1,
      .pageable_memory_access = it.pageable_memory_access,
      .concurrent_managed_access = it.concurrent_managed_access,
      .can_use_registered_host_pointer = 1,
      .cooperative_launch = it.cooperative_launch,
      .shared_memory_per_block_opt_in = it.shared_memory_per_block,
      .max_blocks_per_multiprocessor = it.max_threads_per_multiprocessor / it.max_threads_per_block,
      .host_register = 1,
      // Pools, and events between processes.
      .later_features = {0, 0, 0, 1, 0, 0, 0, 0, 0, 1},
      .gcn_arch_name = it.gcn_arch_name,
      .max_shared_memory_per_multiprocessor = it.shared_memory_per_multiprocessor,
      .instruction_clock_khz = it.instruction_clock_khz,
      .architecture_flags = it.architecture_flags,
  };
  device.identity.uuid().copy(converted.uuid.data(), converted.uuid.size(), std::strlen("GPU-"));
  return converted;
}

namespace {

std::map<int, int> attributes_of(const DeviceState& device) {
  const DeviceProperties it = properties_of(device);
  const DeviceProperties6 later = later_properties_of(device);
  return {
      {0, it.ecc_enabled},
      {2, later.async_engine_count},
      {3, it.can_map_host_memory},
      {4, later.can_use_registered_host_pointer},
      {5, it.clock_khz},
      {6, it.compute_mode},
      {8, it.concurrent_kernels},
      {9, it.concurrent_managed_access},
      {10, it.cooperative_launch},
      {11, it.cooperative_multi_device_launch},
      {12, later.device_overlap},
      {13, it.direct_managed_access_from_host},
      {14, later.l1_caches[0]},
      {15, later.host_native_atomics},
      {16, it.integrated},
      {17, it.is_multi_gpu_board},
      {18, it.kernel_timeout_enabled},
      {19, it.l2_cache_size},
      {20, later.l1_caches[1]},
      {23, it.major},
      {24, it.managed_memory},
      {25, later.max_blocks_per_multiprocessor},
      {26, it.max_block_size[0]},
      {27, it.max_block_size[1]},
      {28, it.max_block_size[2]},
      {29, it.max_grid_size[0]},
      {30, it.max_grid_size[1]},
      {31, it.max_grid_size[2]},
      {56, it.max_threads_per_block},
      {57, it.max_threads_per_multiprocessor},
      {58, limited(it.memory_pitch)},
      {59, it.memory_bus_width},
      {60, it.memory_clock_khz},
      {61, it.minor},
      {63, it.multiprocessor_count},
      {65, it.pageable_memory_access},
      {66, it.pageable_access_uses_host_page_tables},
      {67, it.pci_bus},
      {68, it.pci_device},
      {69, it.pci_domain},
      {70, later.persisting_l2_cache_size},
      {71, it.registers_per_block},
      {72, later.registers_per_multiprocessor},
      {74, limited(it.shared_memory_per_block)},
      {75, limited(later.shared_memory_per_block_opt_in)},
      {76, limited(later.shared_memory_per_multiprocessor)},
      {78, later.stream_priorities},
      {79, limited(later.surface_alignment)},
      {81, limited(it.texture_alignment)},
      {82, limited(it.texture_pitch_alignment)},
      {83, limited(it.total_constant_memory)},
      {84, limited(it.total_global_memory)},
      {85, later.unified_addressing},
      {87, it.warp_size},
      {88, 1},  // Memory pools.
      {89, 1},  // Virtual memory management.
      {90, later.host_register},
  };
}

// Of the attributes from 32 to 54, which are the limits of textures and surfaces.
int texture_attribute_of(const DeviceState& device, int attribute) {
  const auto [across, slices, in_buffer] = TextureLimits(device);
  if (std::ranges::count(std::array{32, 39, 43, 44, 49, 50}, attribute) != 0) return across;
  if (attribute == 41 || attribute == 42) return in_buffer;
  return attribute == 51 ? slices : 0;
}

// Those that CUDA lacks.
std::map<int, int> amd_attributes_of(const DeviceState& device) {
  const DeviceProperties it = properties_of(device);
  return {
      {10000, it.instruction_clock_khz},
      {10002, limited(it.shared_memory_per_multiprocessor)},
      {10003, it.gcn_arch},
      {10011, it.is_large_bar},
      {10012, it.asic_revision},
      {10013, 1},  // hipStreamWaitValue.
      {10014, int{emu::tex::has_images(device.emulator.model().processor())}},
      {10015, it.multiprocessor_count},
      {10016, 1},  // Fine-grained memory.
      {10017, wall_clock_khz},
      {10018, limited(device.emulator.model().card.dies)},
  };
}

}  // namespace

std::optional<int> attribute_of(const DeviceState& device, int attribute) {
  // It has no cache windows, preemption, LUID, board, reserved LDS, pools between processes, or
  // launches across devices.
  constexpr std::array lacking{1, 7, 22, 62, 73, 91, 10007, 10008, 10009, 10010};
  if (std::ranges::count(lacking, attribute) != 0) return 0;
  if (attribute >= 32 && attribute <= 54) return texture_attribute_of(device, attribute);
  const std::map<int, int> values =
      attribute < 10000 ? attributes_of(device) : amd_attributes_of(device);
  const auto found = values.find(attribute);
  return found != values.end() ? std::optional(found->second) : std::nullopt;
}

}  // namespace wavekiln::hip
