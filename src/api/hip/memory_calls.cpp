// Allocating and freeing memory.
#include "api/hip/memory_calls.h"

#include "api/hip/capture.h"
#include "api/hip/graph_memory.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"
#include "runtime/hip_abi/parameters.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

using Kind = Allocation::Kind;

constexpr Size pitch_alignment = 256;
constexpr unsigned coherent_and_not = 0xc000'0000;

Reply allocate(Process& process, DeviceState& device, void** address, Size size, Kind kind,
               unsigned flags) {
  if (address == nullptr || (flags & coherent_and_not) == coherent_and_not)
    return hipErrorInvalidValue;
  *address = nullptr;
  if (size == 0) return hipSuccess;
  const Buffer buffer = TRY(
      device.device.allocate(size, kind == Kind::device ? MemoryKind::device : MemoryKind::host));
  process.allocations.add({buffer, kind, device.number, flags});
  // Those flags ask for memory that is coherent with the host.
  if (kind == Kind::device && flags != 0) note_open_to_host(buffer.address());
  return give(address, buffer.address());
}

Error allocate_call(void** address, Size size, Kind kind, unsigned flags = 0,
                    const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (kind != Kind::managed || release() != 6) TRY(refuse_during_any_capture(process));
        if (kind == Kind::device && size > process.current().emulator.memory().free_bytes()) {
          for (const auto& pool : process.pools.all()) pool->trim(0);
        }
        return allocate(process, process.current(), address, size, kind, flags);
      },
      function);
}

Error pitched_call(void** address, Size* pitch, Size3 extent,
                   const char* function = __builtin_FUNCTION()) {
  if (pitch == nullptr) return finish_call(function, hipErrorInvalidValue);
  *pitch = align_up(extent.x, pitch_alignment);
  Size size = 0;
  if (*pitch < extent.x || __builtin_mul_overflow(*pitch, extent.y, &size) ||
      __builtin_mul_overflow(size, extent.z, &size)) {
    return finish_call(function, hipErrorOutOfMemory);
  }
  return allocate_call(address, size, Kind::device, 0, function);
}

Error free_call(void* address, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (address != nullptr) TRY(refuse_during_any_capture(process));
        return deallocate(process, address);
      },
      function);
}

}  // namespace

// ROCm lets any of its free calls release any kind of allocation.
Reply deallocate(Process& process, void* address) {
  if (address == nullptr) return hipSuccess;
  const auto allocation = process.allocations.holding(address);
  const auto of_graph = allocation ? allocation->graph_memory.lock() : nullptr;
  if (!allocation || allocation->buffer.address() != address ||
      (of_graph && !of_graph->is_in_use) ||
      (allocation->kind != Kind::device && allocation->kind != Kind::pinned &&
       allocation->kind != Kind::managed)) {
    return Diagnostic{Status::invalid_argument, "bad-address",
                      cat(hex(emu::address_of(address)), " is not the start of a live allocation"),
                      "free each allocation once, by the address that HIP gave"};
  }
  // Its own device is waited for when it goes, but another may be copying it.
  for (const DeviceState& other : process.devices) {
    if (other.number != allocation->device || of_graph) TRY(other.device.synchronize());
  }
  if (allocation->pool) allocation->pool->note_gone(allocation->buffer.size());
  of_graph ? of_graph->set_in_use(false) : process.allocations.remove(address);
  return hipSuccess;
}

HIP_API Error hipMalloc(void** address, Size size) {
  return allocate_call(address, size, Kind::device);
}

// The flags choose how memory is cached, and the emulator has no caches.
HIP_API Error hipExtMallocWithFlags(void** address, Size size, unsigned flags) {
  constexpr unsigned for_a_signal = 2;
  return flags <= 4 && (flags != for_a_signal || size == 8)
             ? allocate_call(address, size, Kind::device, flags)
             : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipMallocPitch(void** address, Size* pitch, Size width, Size height) {
  return pitched_call(address, pitch, {width, height, 1});
}
HIP_API Error hipMemAllocPitch(void** address, Size* pitch, Size width, Size height,
                               unsigned element_size) {
  const bool is_valid =
      width != 0 && height != 0 && (element_size == 4 || element_size == 8 || element_size == 16);
  return is_valid || release() < 6 ? pitched_call(address, pitch, {width, height, 1})
                                   : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipMalloc3D(Pitched* memory, Size3 extent) {
  if (memory == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  *memory = {.width = extent.x, .height = extent.y};
  return pitched_call(&memory->start, &memory->pitch, extent);
}

HIP_API Error hipMallocManaged(void** address, Size size, unsigned flags) {
  const bool is_valid = size != 0 && (flags == 1 || flags == 2);
  return is_valid ? allocate_call(address, size, Kind::managed, flags)
                  : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipHostMalloc(void** address, Size size, unsigned flags) {
  return allocate_call(address, size, Kind::pinned, flags);
}
HIP_API Error hipHostAlloc(void** address, Size size, unsigned flags) {
  if (flags > 7 && release() >= 6) return finish_call(__func__, hipErrorInvalidValue);
  return allocate_call(address, size, Kind::pinned, flags);
}
HIP_API Error hipMallocHost(void** address, Size size) {
  return allocate_call(address, size, Kind::pinned);
}
HIP_API Error hipMemAllocHost(void** address, Size size) {
  return allocate_call(address, size, Kind::pinned);
}

HIP_API Error hipFree(void* address) { return free_call(address); }
HIP_API Error hipHostFree(void* address) { return free_call(address); }
HIP_API Error hipFreeHost(void* address) { return free_call(address); }

HIP_API Error hipHostRegister(void* address, Size size, unsigned flags) {
  return device_call([&](Process& process) -> Reply {
    TRY(refuse_during_any_capture(process));
    if (flags > 15 || address == nullptr || size == 0) return hipErrorInvalidValue;
    const DeviceState& device = process.current();
    const auto held = process.allocations.holding(address);
    if (held && held->kind == Kind::registered && held->buffer.address() == address &&
        held->buffer.size() >= size)
      return hipSuccess;
    process.allocations.add(
        {TRY(device.emulator.borrow(address, size)), Kind::registered, device.number, flags});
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

HIP_API Error hipMemGetInfo(Size* free_bytes, Size* total_bytes) {
  return device_call([&](Process& process) {
    const DeviceState& device = process.current();
    offer(free_bytes, device.emulator.memory().free_bytes());
    offer(total_bytes, device.device.info().memory_bytes);
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
