#include <algorithm>
#include "api/hip/capture.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

// Priorities are remembered but change nothing: every stream has a host thread.
constexpr int highest_priority = -1;
constexpr int lowest_priority = 1;

Error create(Stream* stream, unsigned flags, int priority,
             const char* function = __builtin_FUNCTION()) {
  return device_call(
      [&](Process& process) -> Reply {
        if (stream == nullptr || flags > non_blocking_stream) return hipErrorInvalidValue;
        DeviceState& device = process.current();
        StreamState state{TRY(device.device.create_stream()), &device, flags,
                          std::clamp(priority, highest_priority, lowest_priority)};
        return give(stream, process.streams.add(std::make_shared<StreamState>(std::move(state))));
      },
      function);
}

// Waiting for the null stream means waiting for the blocking streams too.
Result<std::vector<wavekiln::Stream>> streams_to_wait_for(Process& process, Stream handle) {
  const auto state = TRY(find_stream(process, handle));
  TRY(refuse_if_capturing(process, *state));
  std::vector<wavekiln::Stream> streams;
  if (is_null_stream(*state)) streams = streams_before(process, *state);
  streams.push_back(state->stream);
  return streams;
}

}  // namespace

HIP_API Error hipStreamCreate(Stream* stream) { return create(stream, 0, 0); }
HIP_API Error hipStreamCreateWithFlags(Stream* stream, unsigned flags) {
  return create(stream, flags, 0);
}
HIP_API Error hipStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
  return create(stream, flags, priority);
}

HIP_API Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api_call([&] {
    offer(least, lowest_priority);
    offer(greatest, highest_priority);
    return hipSuccess;
  });
}

HIP_API Error hipStreamDestroy(Stream stream) {
  return device_call([&](Process& process) -> Reply {
    if (reinterpret_cast<std::uintptr_t>(stream) <= per_thread_stream) return hipErrorInvalidHandle;
    const auto state = TRY(process.streams.take(stream));
    abandon_capture(process, *state);
    return hipSuccess;
  });
}

HIP_API Error hipStreamGetFlags(Stream stream, unsigned* flags) {
  return device_call([&](Process& process) -> Reply {
    const auto state = TRY(find_stream(process, stream));
    return is_null_stream(*state) ? hipErrorInvalidValue : give(flags, state->flags);
  });
}

HIP_API Error hipStreamGetPriority(Stream stream, int* priority) {
  return device_call([&](Process& process) -> Reply {
    return give(priority, TRY(find_stream(process, stream))->priority);
  });
}

HIP_API Error hipStreamGetDevice(Stream stream, int* device) {
  return device_call([&](Process& process) -> Reply {
    return give(device, TRY(find_stream(process, stream))->device->number);
  });
}

HIP_API int hipGetStreamDeviceId(Stream stream) {
  int device = -1;
  hipStreamGetDevice(stream, &device);
  return device;
}

HIP_API Error hipStreamQuery(Stream stream) {
  return device_call([&](Process& process) -> Reply {
    for (const wavekiln::Stream& each : TRY(streams_to_wait_for(process, stream))) {
      if (!TRY(each.is_idle())) return hipErrorNotReady;
    }
    return hipSuccess;
  });
}

HIP_API Error hipStreamSynchronize(Stream stream) {
  return device_call([&](Process& process) -> Reply {
    for (const wavekiln::Stream& each : TRY(streams_to_wait_for(process, stream)))
      TRY(each.synchronize());
    return hipSuccess;
  });
}

HIP_API Error hipStreamWaitEvent(Stream stream, Event event, unsigned flags) {
  return flags == 0 ? submit_call(WaitForEvent{event}, queued_on(stream))
                    : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipLaunchHostFunc(Stream stream, HostFunction function, void* user_data) {
  return submit_call(HostCall{function, user_data}, queued_on(stream));
}

HIP_API Error hipStreamAddCallback(Stream stream, StreamCallback callback, void* user_data,
                                   unsigned flags) {
  return device_call([&](Process& process) -> Reply {
    if (callback == nullptr || flags != 0) return hipErrorInvalidValue;
    const auto state = TRY(find_stream(process, stream));
    TRY(refuse_if_capturing(process, *state));
    TRY(wait_for_earlier_streams(process, *state));
    return state->stream.call([=] { callback(stream, hipSuccess, user_data); });
  });
}

}  // namespace wavekiln::hip
