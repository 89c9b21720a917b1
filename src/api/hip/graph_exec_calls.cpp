// Executable graphs.
#include "api/hip/graph.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {
namespace {

// hipGraphExecUpdateResult.
enum UpdateResult : std::uint8_t {
  updated = 0,
  topology_changed = 2,
  node_type_changed = 3,
  parameters_changed = 5
};

// hipGraphInstantiateParams.
struct Instantiation {
  GraphNode bad_node;
  std::uint64_t flags;
  int has_failed;
  Stream upload_stream;
};

bool changes_kind_of_copy(const Operation& old, const Operation& fresh) {
  const auto* copy = std::get_if<Copy>(&old);
  return copy != nullptr && copy->kind != std::get<Copy>(fresh).kind && release() >= 6;
}

Error instantiate_call(GraphExec* executable, Graph graph, std::uint64_t flags,
                       const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        if (executable == nullptr) return hipErrorInvalidValue;
        const auto state = TRY(process.graphs.find(graph));
        if (state->was_instantiated) TRY(state->refuse_if_owns_memory());
        const auto made = std::make_shared<GraphState>(TRY(instantiate(process, graph)),
                                                       state->user_objects, flags);
        state->was_instantiated = true;
        return give(executable, process.executables.add(made));
      },
      function);
}

// Each node's dependencies, by their places in the running order.
std::vector<std::set<Size>> shape_of(const std::vector<Node>& nodes) {
  std::map<GraphNode, Size> places;
  std::vector<std::set<Size>> shape;
  for (const Node& node : nodes) {
    places[node.handle] = shape.size();
    shape.emplace_back();
    for (GraphNode dependency : node.dependencies) shape.back().insert(places[dependency]);
  }
  return shape;
}

template <class Body>
Error switch_call(GraphExec executable, GraphNode node, Body body,
                  const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        const auto state = TRY(process.executables.find(executable));
        Node& found = *TRY(node_in(*state, node));
        const Operation& it = found.operation;
        if (std::holds_alternative<Launch>(it) || std::holds_alternative<Copy>(it) ||
            std::holds_alternative<Fill>(it))
          return body(found);
        return bad_graph("only a kernel, a copy or a fill can be switched off",
                         "leave this node out of the graph instead");
      },
      function);
}

}  // namespace

HIP_API Error hipGraphInstantiate(GraphExec* executable, Graph graph, GraphNode* bad_node,
                                  char* log, Size log_size) {
  offer(bad_node, nullptr);
  if (log_size > 0) offer(log, '\0');
  return instantiate_call(executable, graph, 0);
}

HIP_API Error hipGraphInstantiateWithParams(GraphExec* executable, Graph graph, Instantiation* it) {
  if (it == nullptr) return finish_call(__func__, hipErrorInvalidValue);
  const Error status = it->flags <= 8 && std::popcount(it->flags) <= 1
                           ? instantiate_call(executable, graph, it->flags)
                           : finish_call(__func__, hipErrorInvalidValue);
  it->bad_node = nullptr;
  it->has_failed = int{status != hipSuccess};
  return status;
}

HIP_API Error hipGraphExecGetFlags(GraphExec executable, std::uint64_t* flags) {
  return graph_call([&](Process& process) -> Reply {
    return give(flags, TRY(process.executables.find(executable))->flags);
  });
}

// The flags concern allocation nodes and priorities.
HIP_API Error hipGraphInstantiateWithFlags(GraphExec* executable, Graph graph,
                                           std::uint64_t flags) {
  return flags == 0 || flags == 1 || flags == 8 ? instantiate_call(executable, graph, flags)
                                                : finish_call(__func__, hipErrorInvalidValue);
}

HIP_API Error hipGraphExecDestroy(GraphExec executable) {
  return graph_call([&](Process& process) -> Reply {
    TRY(process.executables.take(executable));
    return hipSuccess;
  });
}

HIP_API Error hipGraphLaunch(GraphExec executable, Stream stream) {
  return device_call([&](Process& process) -> Reply {
    std::unique_lock lock(process.graph_mutex);
    const auto state = TRY(process.executables.find(executable));
    const ChildGraph whole{.nodes = std::make_shared<std::vector<Node>>(state->nodes)};
    auto objects = state->user_objects;
    lock.unlock();
    TRY(submit(process, whole, queued_on(stream)));
    if (objects.empty()) return hipSuccess;
    // They have to outlive this launch, even if the graph does not.
    return TRY(find_stream(process, stream))->stream.call([kept = std::move(objects)]() mutable {
      kept.clear();
    });
  });
}

// An executable graph is as ready as it can be.
HIP_API Error hipGraphUpload(GraphExec executable, Stream stream) {
  return graph_call([&](Process& process) -> Reply {
    TRY(process.executables.find(executable));
    TRY(find_stream(process, stream));
    return hipSuccess;
  });
}

HIP_API Error hipGraphExecUpdate(GraphExec executable, Graph graph, GraphNode* bad_node,
                                 int* result) {
  return graph_call([&](Process& process) -> Reply {
    if (bad_node == nullptr || result == nullptr) return hipErrorInvalidValue;
    const auto state = TRY(process.executables.find(executable));
    const std::vector<Node> fresh = TRY(instantiate(process, graph));
    const auto conclude = [&](UpdateResult outcome, GraphNode node) {
      *result = outcome;
      *bad_node = node;
      return outcome == updated ? hipSuccess : hipErrorGraphExecUpdateFailure;
    };
    if (fresh.size() != state->nodes.size()) return conclude(topology_changed, nullptr);
    const auto old_shape = shape_of(state->nodes);
    const auto new_shape = shape_of(fresh);
    for (Size index = 0; index < fresh.size(); ++index) {
      if (new_shape[index] != old_shape[index])
        return conclude(topology_changed, fresh[index].handle);
      if (fresh[index].operation.index() != state->nodes[index].operation.index())
        return conclude(node_type_changed, fresh[index].handle);
      if (changes_kind_of_copy(state->nodes[index].operation, fresh[index].operation))
        return conclude(parameters_changed, fresh[index].handle);
    }
    for (Size index = 0; index < fresh.size(); ++index)
      state->nodes[index].operation = fresh[index].operation;
    return conclude(updated, nullptr);
  });
}

HIP_API Error hipGraphNodeSetEnabled(GraphExec executable, GraphNode node, unsigned is_enabled) {
  return switch_call(executable, node, [&](Node& it) {
    it.is_enabled = is_enabled != 0;
    return hipSuccess;
  });
}

HIP_API Error hipGraphNodeGetEnabled(GraphExec executable, GraphNode node, unsigned* is_enabled) {
  return switch_call(executable, node,
                     [&](const Node& it) { return give(is_enabled, it.is_enabled ? 1U : 0U); });
}

}  // namespace wavekiln::hip
