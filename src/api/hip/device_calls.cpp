// Choosing a device, and asking about it.
#include <bit>
#include <charconv>
#include <climits>
#include <cstdio>
#include "api/hip/capture.h"
#include "api/hip/device_properties.h"
#include "api/hip/pool.h"
#include "api/hip/release.h"
#include "formats/target/target_id.h"

namespace wavekiln::hip {
namespace {

// The scheduling flags, hipDeviceMapHost and hipDeviceLmemResizeToMax. All are only hints.
constexpr unsigned known_device_flags = 0x1f;
constexpr unsigned scheduling_flags = 7;

Reply give_text(char* out, int size, const std::string& text) {
  if (out == nullptr || size <= 0) return hipErrorInvalidValue;
  std::snprintf(out, size, "%s", text.c_str());
  return hipSuccess;
}

std::string bus_id(const DeviceState& device) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "0000:%02x:00.0", device.identity.pci_bus());
  return text.data();
}

// The domain, bus, device and function. The last may be left out.
std::vector<unsigned> bus_address(std::string_view id) {
  std::vector<unsigned> numbers;
  for (const std::string_view group : split(id, ':')) {
    for (const std::string_view digits : split(group, '.'))
      std::from_chars(digits.begin(), digits.end(), numbers.emplace_back(UINT_MAX), 16);
  }
  if (numbers.size() == 3) numbers.push_back(0);
  return numbers;
}

Error unknown_limit(Limit limit) {
  return release() < 6 || limit <= printf_buffer_size ? hipErrorUnsupportedLimit
                                                      : hipErrorInvalidValue;
}

// The first device that has the memory and the generation asked for, else device 0.
template <class Properties>
Error choose(int* chosen, const Properties* wanted, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (wanted == nullptr) return hipErrorInvalidValue;
        for (const DeviceState& device : process.devices) {
          const DeviceProperties has = properties_of(device);
          if (std::pair(has.major, has.minor) >= std::pair(wanted->major, wanted->minor) &&
              has.total_global_memory >= wanted->total_global_memory) {
            return give(chosen, device.number);
          }
        }
        return give(chosen, 0);
      },
      function);
}

// AMD's caches and LDS cannot be configured, so ROCm too accepts these and changes nothing.
Error preference(int value, int highest, const char* function = __builtin_FUNCTION()) {
  return finish_call(function, value >= 0 && value <= highest ? hipSuccess : hipErrorInvalidValue);
}

}  // namespace

HIP_API Error hipInit(unsigned flags) {
  return device_call([&](Process&) { return flags == 0 ? hipSuccess : hipErrorInvalidValue; });
}

HIP_API Error hipGetDeviceCount(int* count) {
  offer(count, 0);
  return device_call(
      [&](Process& process) { return give(count, static_cast<int>(process.devices.size())); });
}

HIP_API Error hipGetDevice(int* number) {
  return device_call([&](Process& process) { return give(number, process.current().number); });
}

HIP_API Error hipSetDevice(int number) {
  return numbered_call(number, [](const DeviceState& device) {
    Process::make_current(device);
    return hipSuccess;
  });
}

HIP_API Error hipDeviceGet(int* device, int number) {
  return numbered_call(number, [&](const auto&) { return give(device, number); });
}

HIP_API Error hipChooseDevice(int* number, const DeviceProperties* wanted) {
  return choose(number, wanted);
}
HIP_API Error hipChooseDeviceR0000(int* number, const DeviceProperties* wanted) {
  return choose(number, wanted);
}
HIP_API Error hipChooseDeviceR0600(int* number, const DeviceProperties6* wanted) {
  return choose(number, wanted);
}

HIP_API Error hipGetDeviceProperties(DeviceProperties* out, int number) {
  return numbered_call(number,
                       [&](const DeviceState& device) { return give(out, properties_of(device)); });
}
HIP_API Error hipGetDevicePropertiesR0000(DeviceProperties* out, int number) {
  return hipGetDeviceProperties(out, number);
}
HIP_API Error hipGetDevicePropertiesR0600(DeviceProperties6* out, int number) {
  return numbered_call(
      number, [&](const DeviceState& device) { return give(out, later_properties_of(device)); });
}

HIP_API Error hipDeviceGetAttribute(int* out, int attribute, int number) {
  return numbered_call(number, [&](const DeviceState& device) -> Reply {
    // These two are addresses of registers that flush a cache, and there is none.
    if (attribute == 10005 || attribute == 10006)
      return give(reinterpret_cast<void**>(out), nullptr);
    if (const auto value = attribute_of(device, attribute)) return give(out, *value);
    return Diagnostic{Status::invalid_argument, "unsupported-call",
                      cat("the emulated device has no attribute ", attribute),
                      "do without it, or run the program on a card"};
  });
}

HIP_API Error hipDeviceGetName(char* name, int size, int number) {
  return numbered_call(number, [&](const DeviceState& device) {
    return give_text(name, size, device.device.info().name);
  });
}

HIP_API Error hipDeviceGetUuid(std::array<char, 16>* uuid, int number) {
  return numbered_call(number, [&](const DeviceState& device) {
    return give(uuid, later_properties_of(device).uuid);
  });
}

HIP_API Error hipDeviceGetPCIBusId(char* id, int size, int number) {
  return numbered_call(number, [&](const DeviceState& device) {
    const std::string text = bus_id(device);
    const Reply given = give_text(id, size, text);
    return release() >= 6 && size <= std::ssize(text) ? hipErrorInvalidValue : given;
  });
}

HIP_API Error hipDeviceGetByPCIBusId(int* number, const char* id) {
  return device_call([&](Process& process) -> Reply {
    if (id == nullptr) return hipErrorInvalidValue;
    for (const DeviceState& device : process.devices) {
      if (bus_address(bus_id(device)) == bus_address(id)) return give(number, device.number);
    }
    return hipErrorInvalidValue;
  });
}

HIP_API Error hipDeviceTotalMem(Size* bytes, int number) {
  return numbered_call(number, [&](const DeviceState& device) {
    return give(bytes, device.device.info().memory_bytes);
  });
}

HIP_API Error hipDeviceComputeCapability(int* major, int* minor, int number) {
  return numbered_call(number, [&](const DeviceState& device) -> Reply {
    if (major == nullptr) return hipErrorInvalidValue;
    *major = properties_of(device).major;
    return give(minor, properties_of(device).minor);
  });
}

HIP_API Error hipDeviceGetLimit(Size* value, Limit limit) {
  return device_call([&](Process& process) -> Reply {
    if (limit == stack_size) return give(value, process.current().stack_bytes);
    return limit == heap_size ? give(value, process.current().heap_bytes) : unknown_limit(limit);
  });
}

// The heap grows as it is needed, up to the whole of the device's memory.
HIP_API Error hipDeviceSetLimit(Limit limit, Size value) {
  return device_call([&](Process& process) {
    DeviceState& device = process.current();
    if (limit == heap_size) {
      if (value > device.device.info().memory_bytes) return hipErrorInvalidValue;
      device.heap_bytes = value;
      return hipSuccess;
    }
    if (limit != stack_size) return unknown_limit(limit);
    const TargetId target = TargetId::parse(device.device.info().target).value();
    if (value > target.processor->max_stack_bytes()) return hipErrorInvalidValue;
    device.stack_bytes = value;
    return hipSuccess;
  });
}

HIP_API Error hipDeviceSetCacheConfig(int choice) { return preference(choice, 3); }
HIP_API Error hipDeviceSetSharedMemConfig(int choice) { return preference(choice, 2); }
// No preference, and banks of four bytes.
HIP_API Error hipDeviceGetCacheConfig(int* choice) {
  return api_call([&] { return give(choice, 0); });
}
HIP_API Error hipDeviceGetSharedMemConfig(int* choice) {
  return api_call([&] { return give(choice, 1); });
}

HIP_API Error hipSetDeviceFlags(unsigned flags) {
  return device_call([&](Process& process) {
    if ((flags & ~known_device_flags) != 0 || std::popcount(flags & scheduling_flags) > 1)
      return hipErrorInvalidValue;
    process.current().flags = flags & scheduling_flags;
    return hipSuccess;
  });
}

HIP_API Error hipGetDeviceFlags(unsigned* flags) {
  return device_call([&](Process& process) { return give(flags, process.current().flags); });
}

HIP_API Error hipDeviceSynchronize() {
  return device_call([](Process& process) -> Reply {
    TRY(refuse_device_wait(process));
    TRY(process.current().device.synchronize());
    trim_pools(process);
    return hipSuccess;
  });
}

HIP_API Error hipDeviceReset() {
  return device_call([](Process& process) {
    for (const auto& stream : process.streams.all()) {
      if (stream->device == &process.current()) abandon_capture(process, *stream);
    }
    return process.reset(process.current());
  });
}

}  // namespace wavekiln::hip
