// While a stream is being captured, its operations become the nodes of a graph. Another stream
// joins by waiting for an event that was recorded in the capture, and has to be waited for in turn.
#pragma once

#include <thread>
#include "api/hip/graph.h"

namespace wavekiln::hip {

// hipStreamCaptureMode: which threads' captures a call that cannot be captured spoils.
enum class CaptureMode : int {
  global,
  thread_local_only,
  relaxed
};  // NOLINT(performance-enum-size)

CaptureMode& this_threads_capture_mode();

struct Capture {
  std::uint64_t id;
  Graph graph;
  CaptureMode mode;
  std::thread::id thread = std::this_thread::get_id();
  std::vector<std::shared_ptr<StreamState>> streams;  // The first is the one that began it.
  bool is_invalidated = false;
  bool owns_graph = true;  // Else the program has given it.
};

// False if the operation is to run.
Result<bool> try_to_capture(Process& process, const std::shared_ptr<StreamState>& stream,
                            const Operation& operation);

// For calls that cannot be captured. Each spoils the capture that it is refused for.
Result<> refuse_if_capturing(Process& process, const StreamState& stream);
Result<> refuse_if_captured(Process& process, const EventState& event);
Result<> refuse_during_any_capture(Process& process);
Result<> refuse_plain_transfer(Process& process);
Result<> refuse_device_wait(Process& process);
// For a wait for that stream, or a question about it.
Result<> refuse_stream_wait(Process& process, const StreamState& stream);

bool is_capturing_blocking_stream(Process& process);

// Gives the graph, unless the capture went wrong.
Result<Graph> finish_capture(Process& process, const StreamState& origin);
// For a stream that is going away.
void abandon_capture(Process& process, const StreamState& stream);

}  // namespace wavekiln::hip
