// The binary interface of libamdhip64.so.5 to .so.7, as far as wavekiln calls or provides it. It
// is written out here so that the project builds with no ROCm, or with one of another version. The
// tests check it with programs compiled against the vendor's headers.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace wavekiln::hip {

// NOLINTBEGIN(readability-identifier-naming, performance-enum-size): HIP's names and sizes.
enum Error : int {
#define HIP_STATUS(name, value) name = (value),
#include "runtime/hip_abi/statuses.def"
#undef HIP_STATUS
};

enum CopyKind : int { host_to_host, host_to_device, device_to_host, device_to_device, by_address };
enum Limit : int { stack_size, printf_buffer_size, heap_size };
// NOLINTEND(readability-identifier-naming, performance-enum-size)

// Null is the default stream.
using Stream = struct OpaqueStream*;
using Event = struct OpaqueEvent*;
using Module = struct OpaqueModule*;
using Function = struct OpaqueFunction*;
using Graph = struct OpaqueGraph*;
using GraphNode = struct OpaqueGraphNode*;
using GraphExec = struct OpaqueGraphExec*;
using Pool = struct OpaquePool*;
using UserObject = struct OpaqueUserObject*;
using PhysicalMemory = struct OpaquePhysicalMemory*;
using HostFunction = void (*)(void* user_data);
using StreamCallback = void (*)(Stream stream, Error status, void* user_data);

inline constexpr std::uintptr_t per_thread_stream = 2;
inline constexpr unsigned non_blocking_stream = 1;
inline constexpr unsigned event_without_timing = 2;

// The markers in hipModuleLaunchKernel's `extra` list.
inline constexpr std::uintptr_t extra_buffer = 1;
inline constexpr std::uintptr_t extra_size = 2;
inline constexpr std::uintptr_t extra_end = 3;

// hipDeviceProp_t. ROCm 6 keeps this layout under the plain symbol hipGetDeviceProperties.
struct DeviceProperties {
  std::array<char, 256> name;
  std::size_t total_global_memory;
  std::size_t shared_memory_per_block;
  int registers_per_block;
  int warp_size;
  int max_threads_per_block;
  std::array<int, 3> max_block_size;
  std::array<int, 3> max_grid_size;
  int clock_khz;
  int memory_clock_khz;
  int memory_bus_width;
  std::size_t total_constant_memory;
  int major;
  int minor;
  int multiprocessor_count;
  int l2_cache_size;
  int max_threads_per_multiprocessor;
  int compute_mode;
  int instruction_clock_khz;
  unsigned architecture_flags;
  int concurrent_kernels;
  int pci_domain;
  int pci_bus;
  int pci_device;
  std::size_t shared_memory_per_multiprocessor;
  int is_multi_gpu_board;
  int can_map_host_memory;
  int gcn_arch;
  std::array<char, 256> gcn_arch_name;
  int integrated;
  int cooperative_launch;
  int cooperative_multi_device_launch;
  std::array<int, 7> texture_limits;
  std::array<unsigned*, 2> hdp_flush_registers;
  std::size_t memory_pitch;
  std::size_t texture_alignment;
  std::size_t texture_pitch_alignment;
  int kernel_timeout_enabled;
  int ecc_enabled;
  int tcc_driver;
  std::array<int, 4> cooperative_multi_device_unmatched;
  int is_large_bar;
  int asic_revision;
  int managed_memory;
  int direct_managed_access_from_host;
  int concurrent_managed_access;
  int pageable_memory_access;
  int pageable_access_uses_host_page_tables;
};
static_assert(sizeof(DeviceProperties) == 792);

// hipDeviceProp_t from ROCm 6 on.
struct DeviceProperties6 {
  std::array<char, 256> name;
  std::array<char, 16> uuid;
  std::array<char, 12> luid;
  std::size_t total_global_memory;
  std::size_t shared_memory_per_block;
  int registers_per_block;
  int warp_size;
  std::size_t memory_pitch;
  int max_threads_per_block;
  std::array<int, 3> max_block_size;
  std::array<int, 3> max_grid_size;
  int clock_khz;
  std::size_t total_constant_memory;
  int major;
  int minor;
  std::size_t texture_alignment;
  std::size_t texture_pitch_alignment;
  int device_overlap;
  int multiprocessor_count;
  int kernel_timeout_enabled;
  int integrated;
  int can_map_host_memory;
  int compute_mode;
  std::array<int, 40> texture_and_surface_limits;
  std::size_t surface_alignment;
  int concurrent_kernels;
  int ecc_enabled;
  int pci_bus;
  int pci_device;
  int pci_domain;
  int tcc_driver;
  int async_engine_count;
  int unified_addressing;
  int memory_clock_khz;
  int memory_bus_width;
  int l2_cache_size;
  int persisting_l2_cache_size;
  int max_threads_per_multiprocessor;
  int stream_priorities;
  std::array<int, 2> l1_caches;
  std::size_t shared_memory_per_multiprocessor;
  int registers_per_multiprocessor;
  int managed_memory;
  std::array<int, 2> multi_gpu_board;
  int host_native_atomics;
  int single_to_double_ratio;
  int pageable_memory_access;
  int concurrent_managed_access;
  int compute_preemption;
  int can_use_registered_host_pointer;
  int cooperative_launch;
  int cooperative_multi_device_launch;
  std::size_t shared_memory_per_block_opt_in;
  int pageable_access_uses_host_page_tables;
  int direct_managed_access_from_host;
  int max_blocks_per_multiprocessor;
  int access_policy_window_size;
  std::size_t reserved_shared_memory_per_block;
  int host_register;
  std::array<int, 12> later_features;
  std::array<int, 95> reserved;
  std::array<char, 256> gcn_arch_name;
  std::size_t max_shared_memory_per_multiprocessor;
  int instruction_clock_khz;
  unsigned architecture_flags;
  std::array<unsigned*, 2> hdp_flush_registers;
  std::array<int, 4> cooperative_multi_device_unmatched;
  int is_large_bar;
  int asic_revision;
};
static_assert(sizeof(DeviceProperties6) == 1472);

// hipPointerAttribute_t.
struct PointerAttributes {
  int memory_type;  // ROCm 6 numbers these anew.
  int device;
  void* device_pointer;
  void* host_pointer;
  int is_managed;
  unsigned allocation_flags;
};

}  // namespace wavekiln::hip
