// What a kernel needs, and how much of it fits on the device.
#include <algorithm>
#include "api/hip/launch.h"
#include "api/hip/registry.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"
#include "runtime/core/occupancy.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

// hipFunction_attribute, and from 8 on hipFuncAttribute.
enum FunctionAttribute : std::uint8_t {
  max_threads_per_block,
  shared_bytes,
  constant_bytes,
  local_bytes,
  registers,
  ptx_version,
  binary_version,
  cache_mode,
  max_dynamic_shared_bytes,
  preferred_shared_carveout,
};

template <class Body>
Error kernel_call(const void* kernel, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        const auto state = TRY(find_kernel(process, process.current(), kernel));
        return body(process.devices[state->device].device.info(), state->kernel.info());
      },
      function);
}

FunctionAttributes attributes_of(const DeviceInfo& device, const KernelInfo& kernel) {
  const Processor& processor = *TargetId::parse(device.target)->processor;
  const int version = static_cast<int>(processor.major * 10 + processor.minor);
  return {.binary_version = release() < 6 ? 0 : version,
          .local_bytes = kernel.scratch_bytes,
          .max_dynamic_shared_bytes = static_cast<int>(device.lds_bytes - kernel.lds_bytes),
          .max_threads_per_block = static_cast<int>(kernel.max_workgroup_size),
          .registers = static_cast<int>(kernel.vgprs),
          .ptx_version = release() < 6 ? 30 : version,
          .shared_bytes = kernel.lds_bytes};
}

Error active_blocks(int* blocks, const void* kernel, int block_size, Size shared_size,
                    const char* function = __builtin_FUNCTION()) {
  return kernel_call(
      kernel,
      [&](const DeviceInfo& device, const KernelInfo& info) -> Reply {
        if (block_size <= 0) return hipErrorInvalidValue;
        return give(blocks, static_cast<int>(
                                groups_per_compute_unit(device, info, block_size, shared_size)));
      },
      function);
}

Error best_block(int* grid_size, int* block_size, const void* kernel, Size shared_size, int limit,
                 const char* function = __builtin_FUNCTION()) {
  return kernel_call(
      kernel,
      [&](const DeviceInfo& device, const KernelInfo& info) -> Reply {
        if (grid_size == nullptr) return hipErrorInvalidValue;
        // ROCm pays no heed to the kernel's launch bounds here.
        unsigned best = std::min(device.max_workgroup_size,
                                 std::max(workitems_per_compute_unit(device, info), 1U));
        if (limit > 0) best = std::min<unsigned>(best, align_up(limit, info.wave_size));
        *grid_size = static_cast<int>(compute_units_for(device, info) *
                                      groups_per_compute_unit(device, info, best, shared_size));
        return give(block_size, static_cast<int>(best));
      },
      function);
}

// AMD's caches and LDS cannot be configured, so ROCm too accepts these and changes nothing.
Error preference(const void* kernel, int value, int highest,
                 const char* function = __builtin_FUNCTION()) {
  return kernel_call(
      kernel,
      [&](const auto&, const auto&) {
        return value >= 0 && value <= highest ? hipSuccess : hipErrorInvalidValue;
      },
      function);
}

}  // namespace

HIP_API Error hipFuncGetAttributes(FunctionAttributes* attributes, const void* kernel) {
  if (const Result<> is_stub = refuse_if_handle(kernel); !is_stub)
    return finish_call(__func__, is_stub);
  return kernel_call(kernel, [&](const DeviceInfo& device, const KernelInfo& info) {
    return give(attributes, attributes_of(device, info));
  });
}

HIP_API Error hipFuncGetAttribute(int* value, int attribute, Function kernel) {
  if (kernel == nullptr) return finish_call(__func__, hipErrorInvalidHandle);
  return kernel_call(kernel, [&](const DeviceInfo& device, const KernelInfo& info) -> Reply {
    const FunctionAttributes all = attributes_of(device, info);
    switch (attribute) {
      case max_threads_per_block: return give(value, all.max_threads_per_block);
      case shared_bytes: return give(value, static_cast<int>(all.shared_bytes));
      case constant_bytes: return give(value, static_cast<int>(all.constant_bytes));
      case local_bytes: return give(value, static_cast<int>(all.local_bytes));
      case registers: return give(value, all.registers);
      case ptx_version: return give(value, all.ptx_version);
      case binary_version: return give(value, all.binary_version);
      case cache_mode: return give(value, all.cache_mode);
      case max_dynamic_shared_bytes: return give(value, all.max_dynamic_shared_bytes);
      case preferred_shared_carveout: return give(value, all.preferred_shared_carveout);
      default: return hipErrorInvalidValue;
    }
  });
}

// A kernel may always use all of the LDS, so there is nothing to unlock.
HIP_API Error hipFuncSetAttribute(const void* kernel, int attribute, int value) {
  return kernel_call(kernel, [&](const DeviceInfo& device, const KernelInfo& info) {
    const bool is_valid =
        attribute == max_dynamic_shared_bytes
            ? value >= 0 && value <= attributes_of(device, info).max_dynamic_shared_bytes
            : attribute == preferred_shared_carveout && value >= -1 && value <= 100;
    return is_valid ? hipSuccess : hipErrorInvalidValue;
  });
}

HIP_API Error hipFuncSetCacheConfig(const void* kernel, int choice) {
  return preference(kernel, choice, 3);
}
HIP_API Error hipFuncSetSharedMemConfig(const void* kernel, int choice) {
  return preference(kernel, choice, 2);
}

HIP_API Error hipGetFuncBySymbol(Function* function, const void* kernel) {
  return device_call([&](Process& process) -> Reply {
    return give(function, TRY(registry().function(process, process.current(), kernel)));
  });
}

HIP_API const char* hipKernelNameRef(Function function) {
  const auto opened = this_process();
  if (!opened) return nullptr;
  const auto state = opened.value()->functions.find(function);
  return state ? state.value()->kernel.info().name.c_str() : nullptr;
}

HIP_API const char* hipKernelNameRefByPtr(const void* kernel, Stream /*stream*/) {
  return registry().name_of(kernel);
}

// The flags concern NVIDIA's caches.

HIP_API Error hipOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, const void* kernel,
                                                           int block_size, Size shared_size) {
  if (const Result<> is_stub = refuse_if_handle(kernel); !is_stub)
    return finish_call(__func__, is_stub);
  return active_blocks(blocks, kernel, block_size, shared_size);
}
HIP_API Error hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(int* blocks, const void* kernel,
                                                                    int block_size,
                                                                    Size shared_size,
                                                                    unsigned flags) {
  return flags <= 1
             ? hipOccupancyMaxActiveBlocksPerMultiprocessor(blocks, kernel, block_size, shared_size)
             : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(int* blocks, Function kernel,
                                                                 int block_size, Size shared_size) {
  return active_blocks(blocks, kernel, block_size, shared_size);
}
HIP_API Error hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    int* blocks, Function kernel, int block_size, Size shared_size, unsigned flags) {
  return flags <= 1 ? active_blocks(blocks, kernel, block_size, shared_size)
                    : finish_call(__func__, hipErrorInvalidValue);
}
HIP_API Error hipOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size, const void* kernel,
                                                Size shared_size, int limit) {
  if (const Result<> is_stub = refuse_if_handle(kernel); !is_stub)
    return finish_call(__func__, is_stub);
  return best_block(grid_size, block_size, kernel, shared_size, limit);
}
HIP_API Error hipModuleOccupancyMaxPotentialBlockSize(int* grid_size, int* block_size,
                                                      Function kernel, Size shared_size,
                                                      int limit) {
  return best_block(grid_size, block_size, kernel, shared_size, limit);
}
HIP_API Error hipModuleOccupancyMaxPotentialBlockSizeWithFlags(int* grid_size, int* block_size,
                                                               Function kernel, Size shared_size,
                                                               int limit, unsigned flags) {
  return flags <= 1 ? best_block(grid_size, block_size, kernel, shared_size, limit)
                    : finish_call(__func__, hipErrorInvalidValue);
}

}  // namespace wavekiln::hip
