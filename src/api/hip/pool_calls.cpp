#include "api/hip/capture.h"
#include "api/hip/graph_memory.h"
#include "api/hip/memory_calls.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

// hipMemPoolAttr, from 4 on.
enum PoolAttribute : std::uint8_t {
  threshold = 4,
  reserved_now,
  reserved_highest,
  used_now,
  used_highest
};

constexpr unsigned read_and_write = 3;

template <class Body>
Error pool_call(Pool handle, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        const auto pool = TRY(process.pools.find(handle));
        const std::scoped_lock lock(pool->mutex);
        return body(process, *pool);
      },
      function);
}

bool is_captured(Process& process, const StreamState& stream) {
  const std::scoped_lock lock(process.graph_mutex);
  return stream.capture != nullptr;
}

// A null pool is the current one of the stream's device.
Error allocate_call(void** address, Size size, Pool handle, Stream stream,
                    const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (address == nullptr) return hipErrorInvalidValue;
        const auto found = find_stream(process, stream);
        if (!found) return hipErrorInvalidHandle;
        const StreamState& state = *found.value();
        const auto pool =
            TRY(process.pools.find(handle != nullptr ? handle : state.device->pool.load()));
        if (size == 0) return give(address, nullptr);
        if (!is_captured(process, state)) {
          if (handle == nullptr && is_capturing_blocking_stream(process))
            return hipErrorStreamCaptureUnsupported;
          return give(address, TRY(pool->allocate(process, size, state)));
        }
        const AllocateMemory node = TRY(make_allocation(
            process,
            {.pool = {.location = {Location::on_a_device, pool->device.number}}, .size = size}));
        TRY(submit(process, node, queued_on(stream)));
        return give(address, node.parameters.address);
      },
      function);
}

}  // namespace

HIP_API Error hipMallocAsync(void** address, Size size, Stream stream) {
  return allocate_call(address, size, nullptr, stream);
}

HIP_API Error hipMallocFromPoolAsync(void** address, Size size, Pool pool, Stream stream) {
  return pool != nullptr ? allocate_call(address, size, pool, stream)
                         : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipFreeAsync(void* address, Stream stream) {
  return device_call([&](Process& process) -> Reply {
    const auto found = find_stream(process, stream);
    if (!found) return hipErrorInvalidHandle;
    if (address == nullptr) return release() < 7 ? hipErrorInvalidValue : hipSuccess;
    if (is_captured(process, *found.value()))
      return submit(process, TRY(make_free(process, address)), queued_on(stream));
    if (is_capturing_blocking_stream(process)) return hipErrorStreamCaptureUnsupported;
    const auto allocation = process.allocations.holding(address);
    // A block that was kept for reuse would hide a use after it was freed.
    if (!allocation || !allocation->pool || allocation->buffer.address() != address ||
        is_being_observed())
      return deallocate(process, address);
    TRY(wait_for_earlier_streams(process, *found.value()));
    return allocation->pool->free(process, *allocation, *found.value());
  });
}

HIP_API Error hipDeviceGetDefaultMemPool(Pool* pool, int number) {
  if (pool == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  return numbered_call(number,
                       [&](const DeviceState& device) { return give(pool, device.default_pool); });
}

HIP_API Error hipDeviceGetMemPool(Pool* pool, int number) {
  return device_call([&](Process& process) -> Reply {
    return process.numbered(number) ? give(pool, process.devices[number].pool)
                                    : hipErrorInvalidValue;
  });
}

HIP_API Error hipDeviceSetMemPool(int number, Pool handle) {
  return pool_call(handle, [&](Process& process, MemoryPool& pool) {
    if (!process.numbered(number)) return hipErrorInvalidValue;
    if (pool.device.number != number) return hipErrorInvalidDevice;
    pool.device.pool = handle;
    return hipSuccess;
  });
}

HIP_API Error hipMemPoolCreate(Pool* pool, const PoolProperties* properties) {
  return device_call([&](Process& process) -> Reply {
    if (pool == nullptr || properties == nullptr || properties->type != pinned_allocation ||
        !process.has(properties->location))
      return hipErrorInvalidValue;
    return give(pool, process.pools.add(std::make_shared<MemoryPool>(
                          process.devices[properties->location.device], *properties)));
  });
}

HIP_API Error hipMemPoolDestroy(Pool handle) {
  return pool_call(handle, [&](Process& process, MemoryPool& pool) -> Reply {
    if (handle == pool.device.default_pool) return hipErrorInvalidValue;
    if (pool.device.pool == handle) pool.device.pool = pool.device.default_pool;
    pool.trim(0);
    if (pool.reserved.now != pool.used.now) pool.device.emulator.drain();
    pool.trim(0);
    TRY(process.pools.take(handle));
    return hipSuccess;
  });
}

HIP_API Error hipMemPoolTrimTo(Pool handle, Size bytes_to_keep) {
  return pool_call(handle, [&](Process&, MemoryPool& pool) {
    pool.trim(bytes_to_keep);
    return hipSuccess;
  });
}

HIP_API Error hipMemPoolGetAttribute(Pool handle, unsigned attribute, void* out) {
  return pool_call(handle, [&](Process&, const MemoryPool& pool) -> Reply {
    const std::array<std::uint64_t, 5> sizes{pool.release_threshold, pool.reserved.now,
                                             pool.reserved.highest, pool.used.now,
                                             pool.used.highest};
    if (attribute == 0 || attribute > used_highest) return hipErrorInvalidValue;
    return attribute < threshold
               ? give(static_cast<int*>(out), pool.reuse_policies[attribute - 1])
               : give(static_cast<std::uint64_t*>(out), sizes[attribute - threshold]);
  });
}

HIP_API Error hipMemPoolSetAttribute(Pool handle, unsigned attribute, const void* value) {
  return pool_call(handle, [&](Process&, MemoryPool& pool) -> Reply {
    if (value == nullptr || attribute == 0) return hipErrorInvalidValue;
    if (attribute < threshold)
      return give(&pool.reuse_policies[attribute - 1], load<int>(value) & 1);
    const auto bytes = load<std::uint64_t>(value);
    if (attribute == threshold) {
      pool.release_threshold = bytes;
      return hipSuccess;
    }
    // A mark can only be cleared.
    if (bytes != 0 || (attribute != reserved_highest && attribute != used_highest))
      return hipErrorInvalidValue;
    return give(&(attribute == used_highest ? pool.used : pool.reserved).highest, 0);
  });
}

HIP_API Error hipMemPoolSetAccess(Pool handle, const Grant* grants, Size count) {
  return pool_call(handle, [&](Process& process, MemoryPool& pool) {
    if (grants == nullptr) return hipErrorInvalidValue;
    if (count > process.devices.size()) return hipErrorInvalidDevice;
    for (const auto [location, access] : std::span(grants, count)) {
      if (location.type != Location::on_a_device || access > read_and_write)
        return hipErrorInvalidValue;
      if (!process.has(location) || access == 0) return hipErrorInvalidDevice;
      pool.grant(process, location.device, access);
    }
    return hipSuccess;
  });
}

HIP_API Error hipMemPoolGetAccess(unsigned* access, Pool handle, const Location* location) {
  return pool_call(handle, [&](Process& process, const MemoryPool& pool) -> Reply {
    if (location == nullptr || !process.has(*location)) return hipErrorInvalidValue;
    if (location->device == pool.device.number) return give(access, read_and_write);
    const auto granted = pool.access.find(location->device);
    return give(access, granted != pool.access.end() ? granted->second : 0);
  });
}

}  // namespace wavekiln::hip
