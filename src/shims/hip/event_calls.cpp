#include "shims/hip/streams.h"

namespace wavekiln::hip {
namespace {

constexpr unsigned interprocess = 4;
constexpr unsigned release_scopes = 0xc000'0000;
constexpr unsigned known_flags = 1 | event_without_timing | interprocess | release_scopes;

Reply create(Process& process, Event* event, unsigned flags) {
  const bool is_timed = (flags & event_without_timing) == 0;
  if (event == nullptr || (flags & ~known_flags) != 0 ||
      (flags & release_scopes) == release_scopes || ((flags & interprocess) != 0 && is_timed)) {
    return hipErrorInvalidValue;
  }
  return give(event, process.events.add(std::make_shared<EventState>(is_timed)));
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
    TRY(process.events.take(event));
    return hipSuccess;
  });
}

HIP_API Error hipEventRecord(Event event, Stream stream) {
  return device_call([&](Process& process) { return record_event(process, event, stream); });
}

HIP_API Error hipEventQuery(Event event) {
  return device_call([&](Process& process) -> Reply {
    const auto recorded = TRY(process.events.find(event))->latest();
    return !recorded || TRY(recorded->is_reached()) ? hipSuccess : hipErrorNotReady;
  });
}

HIP_API Error hipEventSynchronize(Event event) {
  return device_call([&](Process& process) -> Reply {
    const auto recorded = TRY(process.events.find(event))->latest();
    return recorded ? recorded->synchronize() : Result<>();
  });
}

HIP_API Error hipEventElapsedTime(float* milliseconds, Event start, Event stop) {
  return device_call([&](Process& process) -> Reply {
    if (milliseconds == nullptr) return hipErrorInvalidValue;
    const auto first = TRY(process.events.find(start));
    const auto second = TRY(process.events.find(stop));
    const auto from = first->latest();
    const auto to = second->latest();
    if (!from || !to || !first->is_timed() || !second->is_timed()) return hipErrorInvalidHandle;
    if (!TRY(from->is_reached()) || !TRY(to->is_reached())) return hipErrorNotReady;
    return give(milliseconds,
                std::chrono::duration<float, std::milli>(TRY(to->since(*from))).count());
  });
}

}  // namespace wavekiln::hip
