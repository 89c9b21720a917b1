// A graph is a list of nodes, each an operation and the nodes that it comes after.
#pragma once

#include <span>
#include "api/hip/operation.h"

namespace wavekiln::hip {

// In an executable graph the nodes are in running order, and keep the handles of their originals.
struct GraphState {
  std::vector<Node> nodes;

  // Null if it is not one of this graph's.
  Node* find(GraphNode handle);
  [[nodiscard]] std::vector<GraphNode> dependents_of(GraphNode handle) const;
};

// A device_call that may touch graphs and captures.
template <class Body>
Error graph_call(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  return device_call(
      [&](Process& process) -> Reply {
        const std::scoped_lock lock(process.graph_mutex);
        return body(process);
      },
      function);
}

Diagnostic bad_graph(std::string message, std::string fix);

Result<Node*> find_node(Process& process, GraphNode handle);
Result<Node*> node_in(GraphState& graph, GraphNode handle);
Result<GraphNode> add_node(Process& process, Graph graph, std::span<const GraphNode> dependencies,
                           Operation operation);
Result<> destroy_node(Process& process, GraphNode handle);
Result<Graph> clone_graph(Process& process, Graph original);
Result<> destroy_graph(Process& process, Graph graph);

// The nodes in running order, with those of child graphs filled in. Fails on a cycle.
Result<std::vector<Node>> instantiate(Process& process, Graph graph);
Result<ChildGraph> instantiate_child(Process& process, Graph graph);

}  // namespace wavekiln::hip
