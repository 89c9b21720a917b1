// Asking about an address.
#include "api/hip/release.h"
#include "api/hip/streams.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

constexpr int no_device_number = -2;

// hipPointer_attribute.
enum PointerAttribute : std::uint8_t {
  context = 1,
  memory_type,
  device_pointer,
  host_pointer,
  waits_for_transfers = 6,
  serial,
  is_managed,
  device_ordinal,
  range_start = 11,
  range_size,
  is_mapped_to_device,
  access_flags = 16,
  last_attribute,
};

template <class Body>
Error pointer_call(const void* address, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        const auto allocation = process.allocations.holding(address);
        return allocation ? Reply(body(*allocation)) : hipErrorInvalidValue;
      },
      function);
}

PointerAttributes attributes_of(const Allocation& allocation, void* address) {
  const bool is_on_host = allocation.is_managed() || allocation.is_host_memory();
  const int type_in_5 = is_on_host ? 0 : 1;
  const int type_in_6 = allocation.is_managed() ? 3 : type_in_5 + 1;
  return {.memory_type = release() < 6 ? type_in_5 : type_in_6,
          .device = allocation.device,
          .device_pointer = address,
          .host_pointer = is_on_host ? address : nullptr,
          .is_managed = allocation.is_managed() ? 1 : 0,
          .allocation_flags = allocation.flags};
}

// Their sizes are ROCm's, which are not all those of CUDA.
Reply give_attribute(Process& process, void* out, int attribute, void* address) {
  const auto reply = [&]<class T>(T value) { return give(static_cast<T*>(out), value); };
  if (attribute == memory_type && process.arrays.find(address)) return reply(array_memory_type());
  const auto allocation = process.allocations.holding(address);
  if (!allocation) return hipErrorInvalidValue;
  const PointerAttributes all = attributes_of(*allocation, address);
  switch (attribute) {
    case context: return reply(&process.devices[all.device]);
    case memory_type:
      return reply(allocation->is_managed() && release() >= 6 ? 1 : all.memory_type);
    case device_pointer: return reply(all.device_pointer);
    case host_pointer: {
      const Reply given = reply(all.host_pointer);
      return all.host_pointer != nullptr ? given : hipErrorInvalidValue;
    }
    case waits_for_transfers: return reply(allocation->waits_for_transfers);
    case serial: return reply(allocation->serial);
    case is_managed: return reply(allocation->is_managed());
    case device_ordinal: return reply(all.device);
    case range_start: return reply(allocation->buffer.address());
    case range_size: return reply(static_cast<std::uint32_t>(allocation->buffer.size()));
    case is_mapped_to_device: return reply(true);
    case access_flags: return reply(allocation->flags);
    default:
      return attribute > 0 && attribute <= last_attribute ? hipErrorNotSupported
                                                          : hipErrorInvalidValue;
  }
}

}  // namespace

HIP_API Error hipHostGetDevicePointer(void** device_address, void* address, unsigned flags) {
  return pointer_call(address, [&](const Allocation&) {
    return flags == 0 ? give(device_address, address) : hipErrorInvalidValue;
  });
}

HIP_API Error hipHostGetFlags(unsigned* flags, void* address) {
  return pointer_call(address, [&](const Allocation& it) {
    return it.is_host_memory() ? give(flags, it.flags) : hipErrorInvalidValue;
  });
}

HIP_API Error hipMemGetAddressRange(void** start, Size* size, void* address) {
  return device_call([&](Process& process) {
    const auto allocation = process.allocations.holding(address);
    if (!allocation) return release() < 6 ? hipErrorInvalidDevicePointer : hipErrorNotFound;
    offer(start, allocation->buffer.address());
    offer(size, allocation->buffer.size());
    return hipSuccess;
  });
}

HIP_API Error hipMemPtrGetInfo(void* address, Size* size) {
  return pointer_call(address, [&](const Allocation& it) { return give(size, it.buffer.size()); });
}

HIP_API Error hipPointerGetAttributes(PointerAttributes* attributes, void* address) {
  return device_call([&](Process& process) -> Reply {
    if (const auto allocation = process.allocations.holding(address))
      return give(attributes, attributes_of(*allocation, address));
    if (release() < 6 || (address == nullptr && release() < 7)) return hipErrorInvalidValue;
    return give(attributes, {.device = no_device_number});
  });
}

HIP_API Error hipPointerGetAttribute(void* out, int attribute, void* address) {
  return device_call(
      [&](Process& process) { return give_attribute(process, out, attribute, address); });
}

// As in ROCm, the last attribute's status is that of the call.
HIP_API Error hipDrvPointerGetAttributes(unsigned count, const int* attributes, void* const* outs,
                                         void* address) {
  return device_call([&](Process& process) {
    Reply reply = hipErrorInvalidValue;
    for (unsigned index = 0; attributes != nullptr && outs != nullptr && index < count; ++index)
      reply = give_attribute(process, outs[index], attributes[index], address);
    return reply;
  });
}

HIP_API Error hipPointerSetAttribute(const int* value, int attribute, void* address) {
  return device_call([&](Process& process) {
    auto allocation = process.allocations.holding(address);
    if (value == nullptr || address == nullptr || attribute != waits_for_transfers)
      return hipErrorInvalidValue;
    if (!allocation) return hipErrorInvalidDevicePointer;
    if (allocation->kind == Allocation::Kind::mapped) return hipErrorNotSupported;
    allocation->waits_for_transfers = *value != 0;
    process.allocations.add(*allocation);
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
