// Allocating, freeing and asking about memory.
#include "shims/hip/process.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

using Kind = Allocation::Kind;

constexpr std::size_t pitch_alignment = 256;
constexpr unsigned coherent_and_not = 0xc000'0000;

Reply allocate(Process& process, void** address, std::size_t size, Kind kind, unsigned flags = 0) {
  if (address == nullptr || (flags & coherent_and_not) == coherent_and_not)
    return hipErrorInvalidValue;
  *address = nullptr;
  if (size == 0) return hipSuccess;
  const Buffer buffer = TRY(
      process.device.allocate(size, kind == Kind::device ? MemoryKind::device : MemoryKind::host));
  process.allocations.add({buffer, kind, flags});
  return give(address, buffer.address());
}

// ROCm lets any of its free calls release any kind of allocation.
Reply release(Process& process, void* address) {
  if (address == nullptr) return hipSuccess;
  const auto allocation = process.allocations.holding(address);
  if (!allocation || allocation->buffer.address() != address ||
      allocation->kind == Kind::registered || allocation->kind == Kind::variable) {
    return Diagnostic{Status::invalid_argument, "bad-address",
                      cat(hex(reinterpret_cast<std::uintptr_t>(address)),
                          " is not the start of a live allocation"),
                      "free each allocation once, by the address that HIP gave"};
  }
  process.allocations.remove(address);
  return hipSuccess;
}

}  // namespace

HIP_API Error hipMalloc(void** address, std::size_t size) {
  return device_call(
      [&](Process& process) { return allocate(process, address, size, Kind::device); });
}

// The flags choose how memory is cached, and the emulator has no caches.
HIP_API Error hipExtMallocWithFlags(void** address, std::size_t size, unsigned flags) {
  return device_call([&](Process& process) {
    return flags <= 2 ? allocate(process, address, size, Kind::device, flags)
                      : hipErrorInvalidValue;
  });
}

HIP_API Error hipMallocPitch(void** address, std::size_t* pitch, std::size_t width,
                             std::size_t height) {
  return device_call([&](Process& process) -> Reply {
    if (pitch == nullptr) return hipErrorInvalidValue;
    *pitch = align_up(width, pitch_alignment);
    std::size_t size = 0;
    if (*pitch < width || __builtin_mul_overflow(*pitch, height, &size)) return hipErrorOutOfMemory;
    return allocate(process, address, size, Kind::device);
  });
}

HIP_API Error hipMemAllocPitch(void** address, std::size_t* pitch, std::size_t width,
                               std::size_t height, unsigned /*element_size*/) {
  return hipMallocPitch(address, pitch, width, height);
}

HIP_API Error hipMallocManaged(void** address, std::size_t size, unsigned flags) {
  return device_call([&](Process& process) {
    const bool is_valid = size != 0 && (flags == 1 || flags == 2);
    return is_valid ? allocate(process, address, size, Kind::managed, flags) : hipErrorInvalidValue;
  });
}

HIP_API Error hipHostMalloc(void** address, std::size_t size, unsigned flags) {
  return device_call(
      [&](Process& process) { return allocate(process, address, size, Kind::pinned, flags); });
}

HIP_API Error hipHostAlloc(void** address, std::size_t size, unsigned flags) {
  return hipHostMalloc(address, size, flags);
}
HIP_API Error hipMallocHost(void** address, std::size_t size) {
  return hipHostMalloc(address, size, 0);
}
HIP_API Error hipMemAllocHost(void** address, std::size_t size) {
  return hipHostMalloc(address, size, 0);
}

HIP_API Error hipFree(void* address) {
  return device_call([&](Process& process) { return release(process, address); });
}
HIP_API Error hipHostFree(void* address) {
  return device_call([&](Process& process) { return release(process, address); });
}
HIP_API Error hipFreeHost(void* address) { return hipHostFree(address); }

HIP_API Error hipHostRegister(void* address, std::size_t size, unsigned flags) {
  return device_call([&](Process& process) -> Reply {
    process.allocations.add(
        {TRY(process.device.map_host_memory(address, size)), Kind::registered, flags});
    return hipSuccess;
  });
}

HIP_API Error hipHostUnregister(void* address) {
  return device_call([&](Process& process) {
    if (address == nullptr) return hipErrorInvalidValue;
    const auto allocation = process.allocations.holding(address);
    if (!allocation || allocation->kind != Kind::registered) return hipErrorHostMemoryNotRegistered;
    process.allocations.remove(allocation->buffer.address());
    return hipSuccess;
  });
}

HIP_API Error hipHostGetDevicePointer(void** device_address, void* address, unsigned flags) {
  return device_call([&](Process& process) {
    return flags == 0 && process.allocations.holding(address) ? give(device_address, address)
                                                              : hipErrorInvalidValue;
  });
}

HIP_API Error hipHostGetFlags(unsigned* flags, void* address) {
  return device_call([&](Process& process) {
    const auto allocation = process.allocations.holding(address);
    return allocation && allocation->is_host_memory() ? give(flags, allocation->flags)
                                                      : hipErrorInvalidValue;
  });
}

HIP_API Error hipMemGetInfo(std::size_t* free_bytes, std::size_t* total_bytes) {
  return device_call([&](Process& process) {
    const std::size_t total = process.device.info().memory_bytes;
    if (free_bytes != nullptr)
      *free_bytes = total - std::min(total, process.allocations.total_bytes());
    if (total_bytes != nullptr) *total_bytes = total;
    return hipSuccess;
  });
}

HIP_API Error hipMemGetAddressRange(void** start, std::size_t* size, void* address) {
  return device_call([&](Process& process) {
    const auto allocation = process.allocations.holding(address);
    if (!allocation) return hipErrorInvalidDevicePointer;
    if (start != nullptr) *start = allocation->buffer.address();
    if (size != nullptr) *size = allocation->buffer.size();
    return hipSuccess;
  });
}

HIP_API Error hipMemPtrGetInfo(void* address, std::size_t* size) {
  return device_call([&](Process& process) {
    const auto allocation = process.allocations.holding(address);
    return allocation ? give(size, allocation->buffer.size()) : hipErrorInvalidValue;
  });
}

HIP_API Error hipPointerGetAttributes(PointerAttributes* attributes, void* address) {
  return device_call([&](Process& process) -> Reply {
    const auto allocation = process.allocations.holding(address);
    if (!allocation) return hipErrorInvalidValue;
    const bool is_managed = allocation->kind == Kind::managed;
    const bool is_on_host = is_managed || allocation->is_host_memory();
    return give(attributes, {.is_device_memory = is_on_host ? 0 : 1,
                             .device_pointer = address,
                             .host_pointer = is_on_host ? address : nullptr,
                             .is_managed = is_managed ? 1 : 0,
                             .allocation_flags = allocation->flags});
  });
}

}  // namespace wavekiln::hip
