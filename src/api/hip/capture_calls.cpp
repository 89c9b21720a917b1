#include <algorithm>
#include "api/hip/capture.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

// hipStreamCaptureStatus.
enum CaptureStatus : std::uint8_t { not_capturing, active, invalidated };

bool is_valid(CaptureMode mode) {
  return mode >= CaptureMode::global && mode <= CaptureMode::relaxed;
}

// With a null graph, it makes one.
Reply begin_capture(Process& process, Stream stream, CaptureMode mode, Graph graph,
                    std::span<const GraphNode> after) {
  static std::uint64_t last_id = 0;
  const auto state = TRY(find_stream(process, stream));
  if (is_null_stream(*state)) return hipErrorStreamCaptureUnsupported;
  if (!is_valid(mode)) return hipErrorInvalidValue;
  if (state->capture) return hipErrorIllegalState;
  if (graph != nullptr) {
    const auto given = TRY(process.graphs.find(graph));
    for (GraphNode node : after) TRY(node_in(*given, node));
  }
  state->capture = std::make_shared<Capture>(Capture{
      .id = ++last_id,
      .graph = graph != nullptr ? graph : process.graphs.add(std::make_shared<GraphState>()),
      .mode = mode,
      .streams = {state},
      .owns_graph = graph == nullptr});
  state->frontier.assign(after.begin(), after.end());
  process.captures.push_back(state->capture);
  return hipSuccess;
}

}  // namespace

HIP_API Error hipStreamBeginCapture(Stream stream, CaptureMode mode) {
  return graph_call(
      [&](Process& process) { return begin_capture(process, stream, mode, nullptr, {}); });
}

HIP_API Error hipStreamBeginCaptureToGraph(Stream stream, Graph graph, const GraphNode* after,
                                           const void* edge_data, Size count, CaptureMode mode) {
  return graph_call([&](Process& process) -> Reply {
    if (edge_data != nullptr) return hipErrorNotSupported;
    if (graph == nullptr || (after == nullptr) != (count == 0)) return hipErrorInvalidValue;
    return begin_capture(process, stream, mode, graph, {after, count});
  });
}

HIP_API Error hipStreamEndCapture(Stream stream, Graph* graph) {
  return graph_call([&](Process& process) -> Reply {
    if (graph == nullptr) return hipErrorInvalidValue;
    *graph = nullptr;
    const auto state = TRY(find_stream(process, stream));
    const Capture* capture = state->capture.get();
    if (capture == nullptr) return hipErrorIllegalState;
    if (capture->streams.front() != state) return hipErrorStreamCaptureUnmatched;
    if (capture->mode != CaptureMode::relaxed && capture->thread != std::this_thread::get_id())
      return hipErrorStreamCaptureWrongThread;
    return give(graph, TRY(finish_capture(process, *state)));
  });
}

HIP_API Error hipStreamGetCaptureInfo_v2(Stream stream, int* status, std::uint64_t* id,
                                         Graph* graph, const GraphNode** nodes, Size* count) {
  return graph_call([&](Process& process) -> Reply {
    const auto state = TRY(find_stream(process, stream));
    if (release() >= 6 && is_null_stream(*state) && is_capturing_blocking_stream(process))
      return hipErrorStreamCaptureImplicit;
    if (!state->capture) return give(status, not_capturing);
    offer(id, state->capture->id);
    offer(graph, state->capture->graph);
    offer(nodes, state->frontier.data());
    offer(count, state->frontier.size());
    return give(status, state->capture->is_invalidated ? invalidated : active);
  });
}

HIP_API Error hipStreamGetCaptureInfo(Stream stream, int* status, std::uint64_t* id) {
  return hipStreamGetCaptureInfo_v2(stream, status, id, nullptr, nullptr, nullptr);
}

HIP_API Error hipStreamIsCapturing(Stream stream, int* status) {
  return hipStreamGetCaptureInfo(stream, status, nullptr);
}

HIP_API Error hipStreamUpdateCaptureDependencies(Stream stream, GraphNode* nodes, Size count,
                                                 unsigned replaces) {
  return graph_call([&](Process& process) -> Reply {
    const auto state = TRY(find_stream(process, stream));
    if (!state->capture) return hipErrorIllegalState;
    if (replaces > 1 || (count > 0 && nodes == nullptr)) return hipErrorInvalidValue;
    const auto graph = TRY(process.graphs.find(state->capture->graph));
    std::vector<GraphNode> frontier = replaces != 0 ? std::vector<GraphNode>() : state->frontier;
    for (GraphNode node : std::span(nodes, count)) {
      TRY(node_in(*graph, node));
      if (std::ranges::count(frontier, node) == 0) frontier.push_back(node);
    }
    state->frontier = std::move(frontier);
    return hipSuccess;
  });
}

HIP_API Error hipThreadExchangeStreamCaptureMode(CaptureMode* mode) {
  return api_call([&] {
    if (mode == nullptr || !is_valid(*mode)) return hipErrorInvalidValue;
    std::swap(*mode, this_threads_capture_mode());
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
