#include "shims/hip/streams.h"

namespace wavekiln::hip {
namespace {

bool is_blocking(const StreamState& state) { return (state.flags & non_blocking_stream) == 0; }

struct ThreadStream {
  Process* owner = nullptr;
  Stream handle = nullptr;

  ~ThreadStream() {
    if (owner != nullptr) std::ignore = owner->streams.take(handle);
  }
};

Result<std::shared_ptr<StreamState>> this_threads_stream(Process& process) {
  thread_local ThreadStream own;
  if (auto state = process.streams.find(own.handle)) return state;
  auto state = std::make_shared<StreamState>(StreamState{TRY(process.device.create_stream())});
  own.owner = &process;
  own.handle = process.streams.add(state);
  return state;
}

}  // namespace

Result<std::shared_ptr<StreamState>> find_stream(Process& process, Stream handle) {
  if (handle == nullptr)
    return std::make_shared<StreamState>(StreamState{process.device.default_stream()});
  if (reinterpret_cast<std::uintptr_t>(handle) == per_thread_stream)
    return this_threads_stream(process);
  return process.streams.find(handle);
}

std::vector<wavekiln::Stream> streams_before(Process& process, const StreamState& state,
                                             Stream handle) {
  std::vector<wavekiln::Stream> earlier;
  if (handle != nullptr) {
    if (is_blocking(state)) earlier.push_back(process.device.default_stream());
    return earlier;
  }
  for (const auto& other : process.streams.all()) {
    if (is_blocking(*other)) earlier.push_back(other->stream);
  }
  return earlier;
}

Result<wavekiln::Stream> stream_for_work(Process& process, Stream handle) {
  const auto state = TRY(find_stream(process, handle));
  for (const wavekiln::Stream& other : streams_before(process, *state, handle)) {
    TRY(state->stream.wait(TRY(other.record())));
  }
  return state->stream;
}

Result<> record_event(Process& process, Event event, Stream stream) {
  const auto state = TRY(process.events.find(event));
  const wavekiln::Stream queue = TRY(stream_for_work(process, stream));
  state->set_latest(TRY(queue.record()));
  return {};
}

}  // namespace wavekiln::hip
