#include <algorithm>
#include "api/hip/capture.h"
#include "api/hip/pool.h"
#include "api/hip/release.h"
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
  TRY(refuse_stream_wait(process, *state));
  std::vector<wavekiln::Stream> streams;
  if (is_null_stream(*state)) streams = streams_before(process, *state);
  streams.push_back(state->stream);
  return streams;
}

Error value_call(Stream stream, const ValueOperation& operation, std::uint64_t mask = UINT64_MAX,
                 const char* function = __builtin_FUNCTION()) {
  return submit_call(Values{{operation}, mask}, queued_on(stream), function);
}

}  // namespace

HIP_API Error hipStreamCreate(Stream* stream) { return create(stream, 0, 0); }
HIP_API Error hipStreamCreateWithFlags(Stream* stream, unsigned flags) {
  return create(stream, flags, 0);
}
HIP_API Error hipStreamCreateWithPriority(Stream* stream, unsigned flags, int priority) {
  return create(stream, flags, priority);
}

HIP_API Error hipExtStreamCreateWithCUMask(Stream* stream, unsigned words,
                                           const std::uint32_t* mask) {
  return device_call([&](Process& process) -> Reply {
    if (stream == nullptr) return hipErrorInvalidHandle;
    if (words == 0 || mask == nullptr) return hipErrorInvalidValue;
    if (const Error created = create(stream, 0, 0); created != hipSuccess) return created;
    TRY(process.streams.find(*stream))->unit_mask.assign(mask, mask + words);
    return hipSuccess;
  });
}

HIP_API Error hipExtStreamGetCUMask(Stream stream, unsigned words, std::uint32_t* out) {
  return device_call([&](Process& process) -> Reply {
    const auto state = TRY(find_stream(process, stream));
    const unsigned units = state->device->device.info().compute_units;
    std::vector<std::uint32_t> all(divide_up(units, 32));
    if (out == nullptr || words < all.size()) return hipErrorInvalidValue;
    for (unsigned unit = 0; unit < units; ++unit) all[unit / 32] |= 1U << unit % 32;
    std::vector<std::uint32_t> chosen = state->unit_mask;
    chosen.resize(all.size());
    std::ranges::transform(chosen, all, chosen.begin(), std::bit_and());
    std::ranges::copy(std::ranges::max(chosen) != 0 ? chosen : all, out);
    return hipSuccess;
  });
}

HIP_API Error hipStreamGetId(Stream stream, std::uint64_t* id) {
  return device_call([&](Process& process) -> Reply {
    return give(id, TRY(find_stream(process, stream))->serial);
  });
}

HIP_API Error hipStreamWaitValue32(Stream stream, void* address, std::uint32_t value,
                                   ValueOperation::Test test, std::uint32_t mask) {
  return value_call(stream, {ValueOperation::wait_32, address, value, test}, mask);
}

HIP_API Error hipStreamWaitValue64(Stream stream, void* address, std::uint64_t value,
                                   ValueOperation::Test test, std::uint64_t mask) {
  return value_call(stream, {ValueOperation::wait_64, address, value, test}, mask);
}

HIP_API Error hipStreamWriteValue32(Stream stream, void* address, std::uint32_t value) {
  return value_call(stream, {ValueOperation::write_32, address, value});
}

HIP_API Error hipStreamWriteValue64(Stream stream, void* address, std::uint64_t value) {
  return value_call(stream, {ValueOperation::write_64, address, value});
}

HIP_API Error hipStreamBatchMemOp(Stream stream, unsigned count, const ValueOperation* operations,
                                  unsigned flags) {
  if (operations == nullptr || flags != 0 || count > Values::most)
    return finish_call(__func__, hipErrorInvalidValue);
  return submit_call(Values{{operations, operations + count}}, queued_on(stream));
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
    trim_pools(process);
    return hipSuccess;
  });
}

HIP_API Error hipStreamWaitEvent(Stream stream, Event event, unsigned flags) {
  constexpr unsigned external = 1;
  return flags == 0 || (flags == external && release() >= 6)
             ? submit_call(WaitForEvent{event, flags == external}, queued_on(stream))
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
