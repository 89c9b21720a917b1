#include "api/hip/streams.h"
#include <thread>

#include "support/per_thread.h"

namespace wavekiln::hip {
namespace {

// hipStreamLegacy, which is the null stream even where the default is the thread's own.
constexpr std::uintptr_t legacy_stream = 1;

thread_local bool default_is_per_thread = false;

struct ThreadStreams {
  Process* owner = nullptr;
  std::map<int, Stream> by_device;

  ~ThreadStreams() {
    for (const auto& [device, handle] : by_device) std::ignore = owner->streams.take(handle);
  }
};

Result<std::shared_ptr<StreamState>> this_threads_stream(Process& process) {
  auto& own = per_thread<ThreadStreams>();
  own.owner = &process;
  DeviceState& device = process.current();
  Stream& handle = own.by_device[device.number];
  if (auto state = process.streams.find(handle)) return state;
  auto state =
      std::make_shared<StreamState>(StreamState{TRY(device.device.create_stream()), &device});
  handle = process.streams.add(state);
  return state;
}

}  // namespace

Result<std::shared_ptr<SharedEvent>> SharedEvent::in(emu::SharedPages pages) {
  Mapping view = TRY(Mapping::create(emu::page_bytes));
  TRY(pages.show_at(emu::address_of(view.data()), 0, view.size()));
  return std::make_shared<SharedEvent>(std::move(pages), std::move(view));
}

void SharedEvent::wait_for(std::uint64_t recording) const {
  poll_until([&] { return counts().reached >= recording; });
}

void poll_until(const std::function<bool()>& is_done) {
  while (!is_done()) std::this_thread::sleep_for(std::chrono::microseconds(100));
}

PerThreadDefault::PerThreadDefault() { default_is_per_thread = true; }
PerThreadDefault::~PerThreadDefault() { default_is_per_thread = false; }

Result<std::shared_ptr<StreamState>> find_stream(Process& process, Stream handle) {
  const auto number = reinterpret_cast<std::uintptr_t>(handle);
  if (number == per_thread_stream || (number == 0 && default_is_per_thread))
    return this_threads_stream(process);
  if (number <= legacy_stream) return process.current().null_stream;
  return process.streams.find(handle);
}

std::vector<wavekiln::Stream> streams_before(Process& process, const StreamState& state) {
  std::vector<wavekiln::Stream> earlier;
  if (!is_null_stream(state)) {
    if (is_blocking(state)) earlier.push_back(state.device->null_stream->stream);
    return earlier;
  }
  for (const auto& other : process.streams.all()) {
    if (other->device == state.device && is_blocking(*other)) earlier.push_back(other->stream);
  }
  return earlier;
}

Result<> synchronize_null_stream(Process& process, const DeviceState& device) {
  for (const wavekiln::Stream& other : streams_before(process, *device.null_stream))
    TRY(other.synchronize());
  return device.null_stream->stream.synchronize();
}

Result<> wait_for_earlier_streams(Process& process, const StreamState& state) {
  for (const wavekiln::Stream& other : streams_before(process, state))
    TRY(state.stream.wait(TRY(other.record())));
  return {};
}

}  // namespace wavekiln::hip
