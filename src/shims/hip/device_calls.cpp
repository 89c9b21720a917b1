// The device, and the contexts that stand for it in driver-style programs.
#include <cstdio>

#include "shims/hip/device_properties.h"
#include "shims/hip/process.h"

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
      [&](Process& process) -> Reply {
        if (device != 0) return hipErrorInvalidDevice;
        return body(properties_of(process.device.info()));
      },
      function);
}

Reply give_text(char* out, int size, const char* text) {
  if (out == nullptr || size <= 0) return hipErrorInvalidValue;
  std::snprintf(out, size, "%s", text);
  return hipSuccess;
}

// As in ROCm, a device's only context is the device itself.
void* context_of(Process& process) { return &process; }

Reply check_context(Process& process, const void* context) {
  return context == context_of(process) ? hipSuccess : hipErrorInvalidContext;
}

Reply give_context(Process& process, void** context, int device) {
  return device == 0 ? give(context, context_of(process)) : hipErrorInvalidDevice;
}

}  // namespace

HIP_API Error hipInit(unsigned flags) {
  return device_call([&](Process&) { return flags == 0 ? hipSuccess : hipErrorInvalidValue; });
}

HIP_API Error hipDriverGetVersion(int* version) {
  return api_call([&] { return give(version, hip_version); });
}
HIP_API Error hipRuntimeGetVersion(int* version) {
  return api_call([&] { return give(version, hip_version); });
}

HIP_API Error hipGetDeviceCount(int* count) {
  if (count != nullptr) *count = 0;
  return device_call([&](Process&) { return give(count, 1); });
}

HIP_API Error hipGetDevice(int* device) {
  return device_call([&](Process&) { return give(device, 0); });
}

HIP_API Error hipSetDevice(int device) {
  return device_call([&](Process&) { return device == 0 ? hipSuccess : hipErrorInvalidDevice; });
}

HIP_API Error hipDeviceGet(int* device, int ordinal) {
  return numbered_call(ordinal, [&](const auto&) { return give(device, ordinal); });
}

HIP_API Error hipChooseDevice(int* device, const DeviceProperties* wanted) {
  return device_call(
      [&](Process&) { return wanted != nullptr ? give(device, 0) : hipErrorInvalidValue; });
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
  return device_call([&](Process& process) {
    return limit == heap_size ? give(value, process.device.info().memory_bytes)
                              : hipErrorUnsupportedLimit;
  });
}

HIP_API Error hipSetDeviceFlags(unsigned flags) {
  return device_call([&](Process& process) {
    if ((flags & ~known_device_flags) != 0) return hipErrorInvalidValue;
    process.device_flags = flags;
    return hipSuccess;
  });
}

HIP_API Error hipGetDeviceFlags(unsigned* flags) {
  return device_call([&](Process& process) { return give(flags, process.device_flags); });
}

HIP_API Error hipDeviceSynchronize() {
  return device_call([](Process& process) { return process.device.synchronize(); });
}

HIP_API Error hipDeviceReset() {
  return device_call([](Process& process) {
    Result<> finished = process.device.synchronize();
    process.reset();
    return finished;
  });
}

HIP_API Error hipCtxCreate(void** context, unsigned /*flags*/, int device) {
  return device_call([&](Process& process) { return give_context(process, context, device); });
}

HIP_API Error hipDevicePrimaryCtxRetain(void** context, int device) {
  return device_call([&](Process& process) { return give_context(process, context, device); });
}

HIP_API Error hipDevicePrimaryCtxRelease(int device) {
  return numbered_call(device, [](const auto&) { return hipSuccess; });
}

HIP_API Error hipCtxGetCurrent(void** context) {
  return device_call([&](Process& process) { return give_context(process, context, 0); });
}

HIP_API Error hipCtxSetCurrent(void* context) {
  return device_call([&](Process& process) {
    return context == nullptr ? hipSuccess : check_context(process, context);
  });
}

HIP_API Error hipCtxPushCurrent(void* context) {
  return device_call([&](Process& process) { return check_context(process, context); });
}

HIP_API Error hipCtxPopCurrent(void** context) {
  return device_call([&](Process& process) {
    return context == nullptr ? hipSuccess : give_context(process, context, 0);
  });
}

HIP_API Error hipCtxDestroy(void* context) {
  return device_call([&](Process& process) { return check_context(process, context); });
}

HIP_API Error hipCtxGetDevice(int* device) {
  return device_call([&](Process&) { return give(device, 0); });
}

}  // namespace wavekiln::hip
