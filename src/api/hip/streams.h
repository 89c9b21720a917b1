// HIP's null stream is not independent: its work waits for all the blocking streams of its device,
// and theirs waits for it. The runtime's streams are independent, so those waits are added here.
#pragma once

#include <future>
#include <optional>
#include "api/hip/process.h"

namespace wavekiln::hip {

// A point in a stream's work.
struct Marker {
  wavekiln::Event event;
  const DeviceState* device;
  std::shared_future<void> reached;  // For other devices to wait on, if there are any.
};

// An event that several processes have. They share two counts.
struct SharedEvent {
  struct Counts {
    std::atomic<std::uint64_t> recorded;
    std::atomic<std::uint64_t> reached;
  };

  static Result<std::shared_ptr<SharedEvent>> in(emu::SharedPages pages);

  [[nodiscard]] Counts& counts() const { return *reinterpret_cast<Counts*>(view.data()); }
  void wait_for(std::uint64_t recording) const;

  emu::SharedPages pages;
  Mapping view;
};

// For what gives no notice, such as another process.
void poll_until(const std::function<bool()>& is_done);

struct EventState {
  EventState(int on_device, bool timed) : device(on_device), is_timed(timed) {}

  [[nodiscard]] std::optional<Marker> latest() const {
    const std::scoped_lock lock(mutex);
    return marker;
  }

  [[nodiscard]] std::shared_ptr<StreamState> last_stream() const {
    const std::scoped_lock lock(mutex);
    return stream.lock();
  }

  int device;
  bool is_timed;
  std::shared_ptr<SharedEvent> shared;
  mutable std::mutex mutex;
  std::optional<Marker> marker;  // Empty until it is recorded.
  std::weak_ptr<StreamState> stream;
  // If it was last recorded in a capture.
  std::weak_ptr<Capture> capture;
  std::vector<GraphNode> frontier;
};

// While one lives, this thread's null stream is its own stream, as for HIP's "_spt" functions.
struct PerThreadDefault {
  PerThreadDefault();
  PerThreadDefault(const PerThreadDefault&) = delete;
  PerThreadDefault& operator=(const PerThreadDefault&) = delete;
  ~PerThreadDefault();
};

Result<std::shared_ptr<StreamState>> find_stream(Process& process, Stream handle);

inline bool is_null_stream(const StreamState& state) {
  return &state == state.device->null_stream.get();
}
inline bool is_blocking(const StreamState& state) {
  return (state.flags & non_blocking_stream) == 0;
}

// The streams whose earlier work must finish before new work on this one.
std::vector<wavekiln::Stream> streams_before(Process& process, const StreamState& state);
Result<> wait_for_earlier_streams(Process& process, const StreamState& state);
Result<> synchronize_null_stream(Process& process, const DeviceState& device);

}  // namespace wavekiln::hip
