// A graph is a list of nodes, each an operation and the nodes that it comes after.
#pragma once

#include <span>
#include "api/hip/operation.h"

namespace wavekiln::hip {

// Something of the program's that graphs keep alive. It is destroyed with its last reference.
struct UserObjectState {
  HostCall destructor;
  std::uint64_t references;
};

// Some of an object's references. A copy has as many again.
class References {
 public:
  References(Process& process, UserObject object, std::uint64_t count)
      : process_(&process), object_(object), count_(count) {}
  References(const References& other);
  References& operator=(const References&) = delete;
  ~References() { drop(count_); }  // NOLINT(bugprone-exception-escape)

  void add(std::uint64_t count) { count_ += count; }
  void drop(std::uint64_t count);

 private:
  Process* process_;
  UserObject object_;
  std::uint64_t count_;
};

// In an executable graph the nodes are in running order, and keep the handles of their originals.
struct GraphState {
  std::vector<Node> nodes;
  std::map<UserObject, References> user_objects{};
  std::uint64_t flags = 0;  // With which it was instantiated.
  bool was_instantiated = false;

  // Null if it is not one of this graph's.
  Node* find(GraphNode handle);
  [[nodiscard]] std::vector<GraphNode> dependents_of(GraphNode handle) const;
  // Such a graph cannot be copied, since its addresses are fixed.
  [[nodiscard]] Result<> refuse_if_owns_memory() const;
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
// Refuses what could not be a node.
Result<> check_node(Process& process, const Operation& operation);
Result<GraphNode> add_node(Process& process, Graph graph, std::span<const GraphNode> dependencies,
                           Operation operation);
Result<> destroy_node(Process& process, GraphNode handle);
Result<Graph> clone_graph(Process& process, Graph original);
Result<> destroy_graph(Process& process, Graph graph);

// The nodes in running order, with those of child graphs filled in. Fails on a cycle.
Result<std::vector<Node>> instantiate(Process& process, Graph graph);
Result<ChildGraph> instantiate_child(Process& process, Graph graph);

}  // namespace wavekiln::hip
