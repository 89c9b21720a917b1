// The device, and the contexts that stand for it in driver-style programs.
#include <cstdio>

#include "shims/hip/device_properties.h"
#include "shims/hip/session.h"

namespace wavekiln::hip {
namespace {

// ROCm 5.2.3, whose interface this is.
constexpr int hip_version = 50'221'153;
// The scheduling flags, hipDeviceMapHost and hipDeviceLmemResizeToMax. All are only hints.
constexpr unsigned known_device_flags = 0x1f;

// For the calls that take a device number.
template <class Body>
Error numbered_call(int device, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Session& session) -> Reply {
        if (device != 0) return hipErrorInvalidDevice;
        return body(properties_of(session.device.info()));
      },
      function);
}

Reply give_text(char* out, int size, const char* text) {
  if (out == nullptr || size <= 0) return hipErrorInvalidValue;
  std::snprintf(out, size, "%s", text);
  return hipSuccess;
}

// As in ROCm, a device's only context is the device itself.
void* context_of(Session& session) { return &session; }

Reply check_context(Session& session, const void* context) {
  return context == context_of(session) ? hipSuccess : hipErrorInvalidContext;
}

Reply give_context(Session& session, void** context, int device) {
  return device == 0 ? give(context, context_of(session)) : hipErrorInvalidDevice;
}

}  // namespace

HIP_API Error hipInit(unsigned flags) {
  return device_call([&](Session&) { return flags == 0 ? hipSuccess : hipErrorInvalidValue; });
}

HIP_API Error hipDriverGetVersion(int* version) {
  return api_call([&] { return give(version, hip_version); });
}
HIP_API Error hipRuntimeGetVersion(int* version) {
  return api_call([&] { return give(version, hip_version); });
}

HIP_API Error hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return device_call([&](Session&) { return give(count, 1); });
}

HIP_API Error hipGetDevice(int* device) {
  return device_call([&](Session&) { return give(device, 0); });
}

HIP_API Error hipSetDevice(int device) {
  return device_call([&](Session&) { return device == 0 ? hipSuccess : hipErrorInvalidDevice; });
}

HIP_API Error hipDeviceGet(int* device, int ordinal) {
  return numbered_call(ordinal, [&](const auto&) { return give(device, ordinal); });
}

HIP_API Error hipChooseDevice(int* device, const DeviceProperties* wanted) {
  return device_call(
      [&](Session&) { return wanted != nullptr ? give(device, 0) : hipErrorInvalidValue; });
}

HIP_API Error hipGetDeviceProperties(DeviceProperties* out, int device) {
  return numbered_call(device,
                       [&](const DeviceProperties& properties) { return give(out, properties); });
}

HIP_API Error hipDeviceGetAttribute(int* out, int attribute, int device) {
  return numbered_call(device, [&](const DeviceProperties& properties) -> Reply {
    if (const auto value = attribute_of(properties, attribute)) return give(out, *value);
    return Diagnostic{Status::invalid_argument, "unsupported-call",
                      cat("the emulated device has no attribute ", attribute),
                      "do without it, or run the program on a card"};
  });
}

HIP_API Error hipDeviceGetName(char* name, int size, int device) {
  return numbered_call(device, [&](const DeviceProperties& properties) {
    return give_text(name, size, properties.name.data());
  });
}

HIP_API Error hipDeviceGetPCIBusId(char* id, int size, int device) {
  return numbered_call(device, [&](const auto&) { return give_text(id, size, "0000:00:00.0"); });
}

HIP_API Error hipDeviceTotalMem(std::size_t* bytes, int device) {
  return numbered_call(device, [&](const DeviceProperties& properties) {
    return give(bytes, properties.total_global_memory);
  });
}

HIP_API Error hipDeviceComputeCapability(int* major, int* minor, int device) {
  return numbered_call(device, [&](const DeviceProperties& properties) -> Reply {
    if (major == nullptr) return hipErrorInvalidValue;
    *major = properties.major;
    return give(minor, properties.minor);
  });
}

// A device is not its own peer.
HIP_API Error hipDeviceCanAccessPeer(int* can_access, int device, int peer) {
  return numbered_call(device | peer, [&](const auto&) { return give(can_access, 0); });
}

HIP_API Error hipDeviceGetLimit(std::size_t* value, int limit) {
  constexpr int heap_size = 2;
  return device_call([&](Session& session) {
    return limit == heap_size ? give(value, session.device.info().memory_bytes)
                              : hipErrorUnsupportedLimit;
  });
}

HIP_API Error hipSetDeviceFlags(unsigned flags) {
  return device_call([&](Session& session) {
    if ((flags & ~known_device_flags) != 0) return hipErrorInvalidValue;
    session.device_flags = flags;
    return hipSuccess;
  });
}

HIP_API Error hipGetDeviceFlags(unsigned* flags) {
  return device_call([&](Session& session) { return give(flags, session.device_flags); });
}

HIP_API Error hipDeviceSynchronize() {
  return device_call([](Session& session) { return session.device.synchronize(); });
}

HIP_API Error hipDeviceReset() {
  return device_call([](Session& session) {
    Result<> finished = session.device.synchronize();
    session.reset();
    return finished;
  });
}

HIP_API Error hipCtxCreate(void** context, unsigned /*flags*/, int device) {
  return device_call([&](Session& session) { return give_context(session, context, device); });
}

HIP_API Error hipDevicePrimaryCtxRetain(void** context, int device) {
  return device_call([&](Session& session) { return give_context(session, context, device); });
}

HIP_API Error hipDevicePrimaryCtxRelease(int device) {
  return numbered_call(device, [](const auto&) { return hipSuccess; });
}

HIP_API Error hipCtxGetCurrent(void** context) {
  return device_call([&](Session& session) { return give_context(session, context, 0); });
}

HIP_API Error hipCtxSetCurrent(void* context) {
  return device_call([&](Session& session) {
    return context == nullptr ? hipSuccess : check_context(session, context);
  });
}

HIP_API Error hipCtxPushCurrent(void* context) {
  return device_call([&](Session& session) { return check_context(session, context); });
}

HIP_API Error hipCtxPopCurrent(void** context) {
  return device_call([&](Session& session) {
    return context == nullptr ? hipSuccess : give_context(session, context, 0);
  });
}

HIP_API Error hipCtxDestroy(void* context) {
  return device_call([&](Session& session) { return check_context(session, context); });
}

HIP_API Error hipCtxGetDevice(int* device) {
  return device_call([&](Session&) { return give(device, 0); });
}

}  // namespace wavekiln::hip
