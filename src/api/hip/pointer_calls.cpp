// Asking about an address, and giving advice on it.
#include "api/hip/release.h"
#include "api/hip/streams.h"
#include "support/bytes.h"

namespace wavekiln::hip {
namespace {

constexpr int host_device_number = -1;
constexpr int no_device_number = -2;

// hipPointer_attribute.
enum PointerAttribute : std::uint8_t {
  memory_type = 2,
  device_pointer,
  host_pointer,
  is_managed = 8,
  device_ordinal,
  range_start = 11,
  range_size,
  is_mapped,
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

Reply give_attribute(void* out, int attribute, const Allocation& allocation, void* address) {
  const auto reply = [&]<class T>(T value) { return give(static_cast<T*>(out), value); };
  const PointerAttributes all = attributes_of(allocation, address);
  switch (attribute) {
    case memory_type: return reply(all.memory_type);
    case device_pointer: return reply(all.device_pointer);
    case host_pointer:
      return all.host_pointer != nullptr ? reply(all.host_pointer) : hipErrorInvalidValue;
    case is_managed: return reply(all.is_managed);
    case device_ordinal: return reply(all.device);
    case range_start: return reply(allocation.buffer.address());
    case range_size: return reply(allocation.buffer.size());
    case is_mapped: return reply(1);
    default: return not_implemented(cat("pointer attribute ", attribute));
  }
}

// Every device is as near to managed memory as the host is, so advice that is valid has been met.
Error advice_call(const void* address, Size size, int device, Stream stream,
                  const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        TRY(find_stream(process, stream));
        if (device != host_device_number) TRY(process.numbered(device));
        const auto allocation = process.allocations.holding(address);
        return allocation && fits(allocation->offset_of(address), size, allocation->buffer.size())
                   ? hipSuccess
                   : hipErrorInvalidValue;
      },
      function);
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
    if (release() < 6 || address == nullptr) return hipErrorInvalidValue;
    return give(attributes, {.device = no_device_number});
  });
}

HIP_API Error hipPointerGetAttribute(void* out, int attribute, void* address) {
  return pointer_call(
      address, [&](const Allocation& it) { return give_attribute(out, attribute, it, address); });
}

HIP_API Error hipMemAdvise(const void* address, Size size, int advice, int device) {
  const bool names_a_device = advice > 2;
  if (size == 0 || advice < 1 || (advice > 6 && advice != 100 && advice != 101))
    return finish_call(__func__, hipErrorInvalidValue);
  return advice_call(address, size, names_a_device ? device : host_device_number, nullptr);
}

HIP_API Error hipMemPrefetchAsync(const void* address, Size size, int device, Stream stream) {
  return size != 0 ? advice_call(address, size, device, stream)
                   : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipStreamAttachMemAsync(Stream stream, void* address, Size size, unsigned flags) {
  constexpr unsigned to_this_stream_alone = 4;
  const bool is_valid =
      flags == 1 || flags == 2 || (flags == to_this_stream_alone && stream != nullptr);
  return is_valid ? advice_call(address, size, host_device_number, stream)
                  : finish_call(__func__, hipErrorInvalidValue);
}

}  // namespace wavekiln::hip
