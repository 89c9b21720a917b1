#include "api/hip/capture.h"
#include <algorithm>
#include <ranges>
#include "api/hip/release.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

Diagnostic spoil(Capture& capture, std::string rule, std::string message, std::string fix) {
  capture.is_invalidated = true;
  return {Status::invalid_argument, std::move(rule), std::move(message), std::move(fix)};
}

Diagnostic invalidation_of(Capture& capture) {
  return spoil(capture, "capture-invalidated", "an earlier error has spoilt this capture",
               "end it, correct that error, and capture again");
}

Diagnostic not_capturable(Capture& capture) {
  return spoil(capture, "not-while-capturing",
               "this call cannot be part of a graph, and a stream is being captured",
               "make it before hipStreamBeginCapture or after hipStreamEndCapture");
}

Result<> refuse_implicit_wait(Process& process, const StreamState& stream) {
  // ROCm 6 lets it through, where CUDA would not.
  if (!is_null_stream(stream) || release() >= 6) return {};
  for (const auto& capture : process.captures) {
    const auto is_waited_for = [&](const auto& other) {
      return other->device == stream.device && is_blocking(*other);
    };
    if (std::ranges::none_of(capture->streams, is_waited_for)) continue;
    return spoil(*capture, "capture-implicit",
                 "the null stream would have to wait for a stream that is being captured",
                 "use the captured stream, or create it with hipStreamNonBlocking");
  }
  return {};
}

Result<bool> capture_wait(const std::shared_ptr<StreamState>& stream, const EventState& event) {
  const auto capture = event.capture.lock();
  if (!capture) {
    if (!stream->capture || !event.latest()) return stream->capture != nullptr;
    // ROCm 6 makes the stream itself wait, and leaves that out of the graph.
    if (release() >= 6) return false;
    return spoil(*stream->capture, "capture-isolation",
                 "a captured stream cannot wait for work outside its capture",
                 "wait before the capture begins, or record the event within it");
  }
  if (is_null_stream(*stream)) {
    return spoil(*capture, "capture-implicit", "the null stream cannot join a capture",
                 "use a stream of your own");
  }
  if (stream->capture && stream->capture != capture) {
    return spoil(*stream->capture, "capture-merge", "the event belongs to another capture",
                 "fork the second stream from the first");
  }
  if (!std::exchange(stream->capture, capture)) capture->streams.push_back(stream);
  for (GraphNode node : event.frontier) {
    if (std::ranges::count(stream->frontier, node) == 0) stream->frontier.push_back(node);
  }
  return true;
}

// Whether everything that other streams did comes before the end of the first one.
bool is_joined(const Capture& capture, const GraphState& graph) {
  const std::vector<GraphNode>& last = capture.streams.front()->frontier;
  std::set<GraphNode> earlier(last.begin(), last.end());
  for (const Node& node : graph.nodes | std::views::reverse) {
    if (earlier.contains(node.handle))
      earlier.insert(node.dependencies.begin(), node.dependencies.end());
  }
  return std::ranges::all_of(capture.streams, [&](const auto& stream) {
    return std::ranges::all_of(stream->frontier,
                               [&](GraphNode node) { return earlier.contains(node); });
  });
}

}  // namespace

CaptureMode& this_threads_capture_mode() {
  thread_local CaptureMode mode = CaptureMode::global;
  return mode;
}

Result<bool> try_to_capture(Process& process, const std::shared_ptr<StreamState>& stream,
                            const Operation& operation) {
  const std::scoped_lock lock(process.graph_mutex);
  if (process.captures.empty()) return false;
  if (stream->capture && stream->capture->is_invalidated) return invalidation_of(*stream->capture);
  TRY(refuse_implicit_wait(process, *stream));
  if (const auto* wait = std::get_if<WaitForEvent>(&operation); wait != nullptr && !wait->is_node)
    return capture_wait(stream, *TRY(process.events.find(wait->event)));
  if (const auto* record = std::get_if<RecordEvent>(&operation);
      record != nullptr && !record->is_node) {
    const auto event = TRY(process.events.find(record->event));
    event->capture = stream->capture;
    event->frontier = stream->frontier;
  } else if (stream->capture) {
    stream->frontier = {
        TRY(add_node(process, stream->capture->graph, stream->frontier, operation))};
  }
  return stream->capture != nullptr;
}

Result<> refuse_if_capturing(Process& process, const StreamState& stream) {
  const std::scoped_lock lock(process.graph_mutex);
  return stream.capture ? not_capturable(*stream.capture) : refuse_implicit_wait(process, stream);
}

Result<> refuse_if_captured(Process& process, const EventState& event) {
  const std::scoped_lock lock(process.graph_mutex);
  const auto capture = event.capture.lock();
  if (!capture) return {};
  return spoil(*capture, "captured-event",
               "the event was recorded in a capture, so it stands for no real work",
               "ask about it after the graph has been launched");
}

Result<> refuse_during_any_capture(Process& process) {
  const std::scoped_lock lock(process.graph_mutex);
  const CaptureMode own = this_threads_capture_mode();
  for (const auto& capture : process.captures) {
    const bool is_ours = capture->thread == std::this_thread::get_id();
    const CaptureMode loosest = std::max(own, capture->mode);
    if (is_ours ? loosest != CaptureMode::relaxed : loosest == CaptureMode::global)
      return not_capturable(*capture);
  }
  return {};
}

Result<> refuse_device_wait(Process& process) {
  if (release() < 6) return refuse_during_any_capture(process);
  const std::scoped_lock lock(process.graph_mutex);
  Result<> outcome;
  for (const auto& capture : process.captures) outcome = not_capturable(*capture);
  return outcome;
}

Result<> refuse_stream_wait(Process& process, const StreamState& stream) {
  TRY(refuse_if_capturing(process, stream));
  return release() < 6 || is_null_stream(stream) ? Result<>() : refuse_during_any_capture(process);
}

bool is_capturing_blocking_stream(Process& process) {
  const std::scoped_lock lock(process.graph_mutex);
  return std::ranges::any_of(process.captures, [](const auto& capture) {
    return !capture->is_invalidated && is_blocking(*capture->streams.front());
  });
}

Result<> refuse_plain_transfer(Process& process) {
  const std::scoped_lock lock(process.graph_mutex);
  for (const auto& capture : process.captures) {
    if (release() < 6 && capture->mode != CaptureMode::global) continue;
    return spoil(*capture, "capture-implicit",
                 "a copy or fill cannot wait while a stream is being captured",
                 "use its Async form on the captured stream");
  }
  return {};
}

Result<Graph> finish_capture(Process& process, const StreamState& origin) {
  const std::shared_ptr<Capture> capture = origin.capture;
  const auto graph = process.graphs.find(capture->graph);
  Result<Graph> result = capture->graph;
  if (capture->is_invalidated || !graph) {
    result = invalidation_of(*capture);
  } else if (!is_joined(*capture, *graph.value())) {
    result = spoil(*capture, "capture-unjoined",
                   "a stream that joined the capture has work that the first does not wait for",
                   "record an event on it, and make the first stream wait for that");
  }
  for (const auto& stream : capture->streams) {
    stream->capture = nullptr;
    stream->frontier.clear();
  }
  std::erase(process.captures, capture);
  if (!result && capture->owns_graph) std::ignore = destroy_graph(process, capture->graph);
  return result;
}

void abandon_capture(Process& process, const StreamState& stream) {
  const std::scoped_lock lock(process.graph_mutex);
  if (!stream.capture || stream.capture->streams.front().get() != &stream) return;
  stream.capture->is_invalidated = true;
  std::ignore = finish_capture(process, stream);
}

}  // namespace wavekiln::hip
