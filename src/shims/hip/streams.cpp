#include "shims/hip/streams.h"

namespace wavekiln::hip {
namespace {

bool is_blocking(const StreamState& state) { return (state.flags & non_blocking_stream) == 0; }

struct ThreadStream {
  Session* owner = nullptr;
  Stream handle = nullptr;

  ~ThreadStream() {
    if (owner != nullptr) std::ignore = owner->streams.take(handle);
  }
};

Result<std::shared_ptr<StreamState>> this_threads_stream(Session& session) {
  thread_local ThreadStream own;
  if (auto state = session.streams.find(own.handle)) return state;
  auto state = std::make_shared<StreamState>(StreamState{TRY(session.device.create_stream())});
  own.owner = &session;
  own.handle = session.streams.add(state);
  return state;
}

}  // namespace

Result<std::shared_ptr<StreamState>> find_stream(Session& session, Stream handle) {
  if (handle == nullptr)
    return std::make_shared<StreamState>(StreamState{session.device.default_stream()});
  if (reinterpret_cast<std::uintptr_t>(handle) == per_thread_stream)
    return this_threads_stream(session);
  return session.streams.find(handle);
}

std::vector<wavekiln::Stream> streams_before(Session& session, const StreamState& state,
                                             Stream handle) {
  std::vector<wavekiln::Stream> earlier;
  if (handle != nullptr) {
    if (is_blocking(state)) earlier.push_back(session.device.default_stream());
    return earlier;
  }
  for (const auto& other : session.streams.all()) {
    if (is_blocking(*other)) earlier.push_back(other->stream);
  }
  return earlier;
}

Result<wavekiln::Stream> stream_for_work(Session& session, Stream handle) {
  const auto state = TRY(find_stream(session, handle));
  for (const wavekiln::Stream& other : streams_before(session, *state, handle)) {
    TRY(state->stream.wait(TRY(other.record())));
  }
  return state->stream;
}

Result<> record_event(Session& session, Event event, Stream stream) {
  const auto state = TRY(session.events.find(event));
  const wavekiln::Stream queue = TRY(stream_for_work(session, stream));
  state->set_latest(TRY(queue.record()));
  return {};
}

}  // namespace wavekiln::hip
