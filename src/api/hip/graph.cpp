#include "api/hip/graph.h"

#include <algorithm>
#include <set>
#include "api/hip/graph_memory.h"

namespace wavekiln::hip {
namespace {

bool owns_memory(const Node& node) {
  return std::holds_alternative<AllocateMemory>(node.operation) ||
         std::holds_alternative<FreeMemory>(node.operation);
}

Diagnostic memory_is_fixed() {
  return {Status::not_supported, "graph-owns-memory",
          "the nodes that allocate and free memory cannot be copied or removed",
          "build the graph anew, and instantiate it once"};
}

Result<> disown(Process& process, const Node& node) {
  TRY(process.node_owners.take(node.handle));
  const auto* child = std::get_if<ChildGraph>(&node.operation);
  return child != nullptr && child->graph != nullptr ? destroy_graph(process, child->graph)
                                                     : Result<>();
}

}  // namespace

Diagnostic bad_graph(std::string message, std::string fix) {
  return {Status::invalid_argument, "bad-graph", std::move(message), std::move(fix)};
}

References::References(const References& other)
    : process_(other.process_), object_(other.object_), count_(other.count_) {
  const std::scoped_lock lock(process_->graph_mutex);
  if (const auto state = process_->user_objects.find(object_)) state.value()->references += count_;
}

void References::drop(std::uint64_t count) {
  std::unique_lock lock(process_->graph_mutex);
  const auto found = process_->user_objects.find(object_);
  if (!found || count > count_) return;
  UserObjectState& state = *found.value();
  count_ -= count;
  state.references -= std::min(count, state.references);
  if (state.references > 0) return;
  std::ignore = process_->user_objects.take(object_);
  lock.unlock();
  state.destructor.function(state.destructor.user_data);
}

Result<> GraphState::refuse_if_owns_memory() const {
  return std::ranges::any_of(nodes, owns_memory) ? memory_is_fixed() : Result<>();
}

Node* GraphState::find(GraphNode handle) {
  // Recent nodes are the ones that are asked for most.
  const auto found = std::ranges::find(nodes.rbegin(), nodes.rend(), handle, &Node::handle);
  return found != nodes.rend() ? &*found : nullptr;
}

std::vector<GraphNode> GraphState::dependents_of(GraphNode handle) const {
  std::vector<GraphNode> dependents;
  for (const Node& node : nodes) {
    if (std::ranges::count(node.dependencies, handle) != 0) dependents.push_back(node.handle);
  }
  return dependents;
}

Result<Node*> node_in(GraphState& graph, GraphNode handle) {
  if (Node* node = graph.find(handle)) return node;
  return bad_graph(
      cat(hex(reinterpret_cast<std::uintptr_t>(handle)), " is not a node of this graph"),
      "use a node that was added to it");
}

Result<Node*> find_node(Process& process, GraphNode handle) {
  Graph owner = *TRY(process.node_owners.find(handle));
  return node_in(*TRY(process.graphs.find(owner)), handle);
}

Result<> check_node(Process& process, const Operation& operation) {
  const auto* fill = std::get_if<Fill>(&operation);
  if (fill != nullptr && is_empty(extent_of(*fill)))
    return bad_graph("a fill node has no width or no height", "leave it out, or give it both");
  return check(process, operation);
}

Result<GraphNode> add_node(Process& process, Graph graph, std::span<const GraphNode> dependencies,
                           Operation operation) {
  const auto state = TRY(process.graphs.find(graph));
  for (GraphNode dependency : dependencies) TRY(node_in(*state, dependency));
  if (std::set(dependencies.begin(), dependencies.end()).size() != dependencies.size()) {
    return bad_graph("a node has the same dependency twice", "name each once");
  }
  TRY(check_node(process, operation));
  if (const auto* free = std::get_if<FreeMemory>(&operation)) free->memory->has_free_node = true;
  if (auto* child = std::get_if<ChildGraph>(&operation);
      child != nullptr && child->graph != nullptr) {
    child->graph = TRY(clone_graph(process, child->graph));
  }
  GraphNode handle = process.node_owners.add(std::make_shared<Graph>(graph));
  state->nodes.push_back(
      {handle, std::move(operation), {dependencies.begin(), dependencies.end()}});
  return handle;
}

Result<> destroy_node(Process& process, GraphNode handle) {
  Graph owner = *TRY(process.node_owners.find(handle));
  const auto state = TRY(process.graphs.find(owner));
  if (owns_memory(*TRY(node_in(*state, handle)))) return memory_is_fixed();
  TRY(disown(process, *TRY(node_in(*state, handle))));
  std::erase_if(state->nodes, [&](const Node& node) { return node.handle == handle; });
  for (Node& node : state->nodes) std::erase(node.dependencies, handle);
  return {};
}

Result<Graph> clone_graph(Process& process, Graph original) {
  TRY(TRY(process.graphs.find(original))->refuse_if_owns_memory());
  const auto clone = std::make_shared<GraphState>(*TRY(process.graphs.find(original)));
  Graph handle = process.graphs.add(clone);
  std::map<GraphNode, GraphNode> renamed;
  for (Node& node : clone->nodes) {
    node.original =
        std::exchange(node.handle, process.node_owners.add(std::make_shared<Graph>(handle)));
    renamed[node.original] = node.handle;
    auto* child = std::get_if<ChildGraph>(&node.operation);
    if (child != nullptr && child->graph != nullptr)
      child->graph = TRY(clone_graph(process, child->graph));
  }
  for (Node& node : clone->nodes) {
    for (GraphNode& dependency : node.dependencies) dependency = renamed[dependency];
  }
  return handle;
}

Result<> destroy_graph(Process& process, Graph graph) {
  const auto state = TRY(process.graphs.take(graph));
  for (const Node& node : state->nodes) TRY(disown(process, node));
  return {};
}

Result<ChildGraph> instantiate_child(Process& process, Graph graph) {
  return ChildGraph{.nodes = std::make_shared<std::vector<Node>>(TRY(instantiate(process, graph)))};
}

Result<std::vector<Node>> instantiate(Process& process, Graph graph) {
  std::vector<Node> waiting = TRY(process.graphs.find(graph))->nodes;
  std::vector<Node> ordered;
  std::set<GraphNode> placed;
  // Nodes mostly depend on earlier ones, so this mostly takes one pass.
  while (!waiting.empty()) {
    const Size moved = std::erase_if(waiting, [&](const Node& node) {
      if (!std::ranges::all_of(node.dependencies,
                               [&](GraphNode other) { return placed.contains(other); }))
        return false;
      placed.insert(ordered.emplace_back(node).handle);
      return true;
    });
    if (moved == 0)
      return bad_graph("the graph has a cycle", "remove one of the dependencies that close it");
  }
  for (Node& node : ordered) {
    auto* child = std::get_if<ChildGraph>(&node.operation);
    if (child != nullptr && child->graph != nullptr)
      *child = TRY(instantiate_child(process, child->graph));
  }
  return ordered;
}

}  // namespace wavekiln::hip
