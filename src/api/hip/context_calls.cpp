// Contexts, for driver-style programs. As in ROCm, a device's only context is the device itself.
#include "api/hip/process.h"
#include "support/per_thread.h"

namespace wavekiln::hip {
namespace {

using Context = DeviceState*;

// The contexts that were current before each push.
auto& earlier_contexts() { return per_thread<std::vector<Context>>(); }

Error pop_if_pushed() {
  if (earlier_contexts().empty()) return hipSuccess;
  Process::make_current(*earlier_contexts().back());
  earlier_contexts().pop_back();
  return hipSuccess;
}

template <class Body>
Error context_call(Context context, Body body, const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        for (const DeviceState& device : process.devices) {
          if (&device == context) return body(process);
        }
        return hipErrorInvalidContext;
      },
      function);
}

}  // namespace

HIP_API Error hipCtxPushCurrent(Context context) {
  return context_call(context, [&](Process& process) {
    earlier_contexts().push_back(&process.current());
    Process::make_current(*context);
    return hipSuccess;
  });
}

HIP_API Error hipCtxPopCurrent(Context* context) {
  return device_call([&](Process& process) {
    if (earlier_contexts().empty()) return hipErrorInvalidContext;
    offer(context, &process.current());
    return pop_if_pushed();
  });
}

HIP_API Error hipCtxCreate(Context* context, unsigned flags, int number) {
  return device_call([&](Process& process) {
    if (context == nullptr || !process.numbered(number)) return hipErrorInvalidValue;
    process.devices[number].flags = flags;
    return hipCtxPushCurrent(*context = &process.devices[number]);
  });
}

HIP_API Error hipCtxDestroy(Context context) {
  return context_call(context, [&](Process& process) {
    return context == &process.current() ? pop_if_pushed() : hipSuccess;
  });
}

HIP_API Error hipCtxGetCurrent(Context* context) {
  return device_call([&](Process& process) { return give(context, &process.current()); });
}

HIP_API Error hipCtxSetCurrent(Context context) {
  if (context == nullptr) return api_call(pop_if_pushed);
  return context_call(context, [&](Process& process) {
    if (earlier_contexts().empty()) earlier_contexts().push_back(&process.current());
    Process::make_current(*context);
    return hipSuccess;
  });
}

HIP_API Error hipCtxGetDevice(int* number) {
  return device_call([&](Process& process) { return give(number, process.current().number); });
}
// ROCm refuses it, so a program that goes on would not have waited on a card either.
HIP_API Error hipCtxSynchronize() {
  return finish_call(__func__,
                     Diagnostic{Status::not_supported, "refused-by-rocm",
                                "ROCm does not implement this call", "call hipDeviceSynchronize"});
}

// It accepts these three and does nothing, since contexts have no memory of their own.
HIP_API Error hipCtxEnablePeerAccess() { return finish_call(__func__, hipSuccess); }
HIP_API Error hipCtxDisablePeerAccess() { return finish_call(__func__, hipSuccess); }
HIP_API Error hipDevicePrimaryCtxReset() { return finish_call(__func__, hipSuccess); }

HIP_API Error hipDevicePrimaryCtxSetFlags(int number) {
  return numbered_call(number, [](const auto&) { return hipErrorContextAlreadyInUse; });
}

HIP_API Error hipDevicePrimaryCtxRetain(Context* context, int number) {
  return numbered_call(number, [&](DeviceState& device) { return give(context, &device); });
}

// A device is open for as long as the process lives.
HIP_API Error hipDevicePrimaryCtxRelease(int number) {
  return numbered_call(number, [](const auto&) { return hipSuccess; });
}

HIP_API Error hipDevicePrimaryCtxGetState(int number, unsigned* flags, int* is_active) {
  return numbered_call(number, [&](const DeviceState&) {
    offer(flags, 0);
    return give(is_active, 1);
  });
}

}  // namespace wavekiln::hip
