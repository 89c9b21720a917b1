#include <algorithm>

#include "shims/hip/streams.h"

namespace wavekiln::hip {
namespace {

// Priorities are remembered but change nothing: every stream has a host thread.
constexpr int highest_priority = -1;
constexpr int lowest_priority = 1;

Reply create(Process& process, Stream* stream, unsigned flags, int priority) {
  if (stream == nullptr || flags > non_blocking_stream) return hipErrorInvalidValue;
  StreamState state{TRY(process.device.create_stream()), flags,
                    std::clamp(priority, highest_priority, lowest_priority)};
  return give(stream, process.streams.add(std::make_shared<StreamState>(std::move(state))));
}

// Waiting for the null stream means waiting for the blocking streams too.
Result<std::vector<wavekiln::Stream>> streams_to_wait_for(Process& process, Stream handle) {
  const auto state = TRY(find_stream(process, handle));
  std::vector<wavekiln::Stream> streams;
  if (handle == nullptr) streams = streams_before(process, *state, handle);
  streams.push_back(state->stream);
  return streams;
}

}  // namespace

HIP_API Error hipStreamCreate(Stream* stream) {
  return device_call([&](Process& process) { return create(process, stream, 0, 0); });
}

HIP_API Error hipStreamCreateWithFlags(Stream* stream, unsigned flags) {
  return device_call([&](Process& process) { return create(process, stream, flags, 0); });
}

HIP_API Error hipStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
  return device_call([&](Process& process) { return create(process, stream, flags, priority); });
}

HIP_API Error hipDeviceGetStreamPriorityRange(int* least, int* greatest) {
  return api_call([&] {
    if (least != nullptr) *least = lowest_priority;
    if (greatest != nullptr) *greatest = highest_priority;
    return hipSuccess;
  });
}

HIP_API Error hipStreamDestroy(Stream stream) {
  return device_call([&](Process& process) -> Reply {
    if (reinterpret_cast<std::uintptr_t>(stream) <= per_thread_stream) return hipErrorInvalidHandle;
    TRY(process.streams.take(stream));
    return hipSuccess;
  });
}

HIP_API Error hipStreamGetFlags(Stream stream, unsigned* flags) {
  return device_call([&](Process& process) -> Reply {
    return give(flags, TRY(find_stream(process, stream))->flags);
  });
}

HIP_API Error hipStreamGetPriority(Stream stream, int* priority) {
  return device_call([&](Process& process) -> Reply {
    return give(priority, TRY(find_stream(process, stream))->priority);
  });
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
  return device_call([&](Process& process) -> Reply {
    const auto recorded = TRY(process.events.find(event))->latest();
    if (flags != 0) return hipErrorInvalidValue;
    const auto state = TRY(find_stream(process, stream));
    return recorded ? state->stream.wait(*recorded) : Result<>();
  });
}

HIP_API Error hipStreamAddCallback(Stream stream, StreamCallback callback, void* user_data,
                                   unsigned flags) {
  return device_call([&](Process& process) -> Reply {
    if (callback == nullptr || flags != 0) return hipErrorInvalidValue;
    return TRY(stream_for_work(process, stream)).call([=] {
      callback(stream, hipSuccess, user_data);
    });
  });
}

}  // namespace wavekiln::hip
