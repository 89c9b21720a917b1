#include <bit>
#include "api/hip/capture.h"
#include "api/hip/pool.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

constexpr unsigned interprocess = 4;
constexpr unsigned release_scopes = 0xe000'0000;
constexpr unsigned known_flags = 1 | event_without_timing | interprocess | release_scopes;

Reply create(Process& process, Event* event, unsigned flags) {
  const bool is_timed = (flags & event_without_timing) == 0;
  if (event == nullptr || (flags & ~known_flags) != 0 ||
      std::popcount(flags & release_scopes) > 1 || ((flags & interprocess) != 0 && is_timed)) {
    return hipErrorInvalidValue;
  }
  const auto state = std::make_shared<EventState>(process.current().number, is_timed);
  if ((flags & interprocess) != 0)
    state->shared = TRY(SharedEvent::in(TRY(emu::SharedPages::create(emu::page_bytes))));
  return give(event, process.events.add(state));
}

// Empty if it was never recorded.
Result<std::optional<wavekiln::Event>> latest(Process& process, Event event) {
  const auto state = TRY(process.events.find(event));
  TRY(refuse_if_captured(process, *state));
  const auto marker = state->latest();
  return marker ? std::optional(marker->event) : std::nullopt;
}

}  // namespace

HIP_API Error hipEventCreate(Event* event) {
  return device_call([&](Process& process) { return create(process, event, 0); });
}

HIP_API Error hipEventCreateWithFlags(Event* event, unsigned flags) {
  return device_call([&](Process& process) { return create(process, event, flags); });
}

HIP_API Error hipEventDestroy(Event event) {
  return device_call([&](Process& process) -> Reply {
    const auto taken = process.events.take(event);
    if (taken) return hipSuccess;
    Reply reply = taken.error();
    if (event != nullptr && release() >= 6) reply.code = hipErrorContextIsDestroyed;
    return reply;
  });
}

HIP_API Error hipEventRecord(Event event, Stream stream) {
  return submit_call(RecordEvent{event}, queued_on(stream));
}

HIP_API Error hipEventRecordWithFlags(Event event, Stream stream, unsigned is_external) {
  return is_external <= 1 ? submit_call(RecordEvent{event, is_external != 0}, queued_on(stream))
                          : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipEventQuery(Event event) {
  return device_call([&](Process& process) -> Reply {
    const auto recorded = TRY(latest(process, event));
    if (release() >= 7) TRY(refuse_during_any_capture(process));
    const auto shared = TRY(process.events.find(event))->shared;
    if (shared && shared->counts().reached < shared->counts().recorded) return hipErrorNotReady;
    return !recorded || TRY(recorded->is_reached()) ? hipSuccess : hipErrorNotReady;
  });
}

HIP_API Error hipEventSynchronize(Event event) {
  return device_call([&](Process& process) -> Reply {
    const auto recorded = TRY(latest(process, event));
    const auto state = TRY(process.events.find(event));
    if (const auto stream = state->last_stream(); stream && release() >= 6)
      TRY(refuse_stream_wait(process, *stream));
    if (state->shared) state->shared->wait_for(state->shared->counts().recorded);
    if (recorded) TRY(recorded->synchronize());
    trim_pools(process);
    return hipSuccess;
  });
}

HIP_API Error hipEventElapsedTime(float* milliseconds, Event start, Event stop) {
  return device_call([&](Process& process) -> Reply {
    if (milliseconds == nullptr) return hipErrorInvalidValue;
    const auto first = TRY(process.events.find(start));
    const auto second = TRY(process.events.find(stop));
    const auto from = TRY(latest(process, start));
    const auto to = TRY(latest(process, stop));
    if (!from || !to || !first->is_timed || !second->is_timed || first->device != second->device)
      return hipErrorInvalidHandle;
    if (!TRY(from->is_reached()) || !TRY(to->is_reached())) return hipErrorNotReady;
    return give(milliseconds,
                std::chrono::duration<float, std::milli>(TRY(to->since(*from))).count());
  });
}

}  // namespace wavekiln::hip
