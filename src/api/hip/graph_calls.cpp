// A graph's shape: its nodes and the edges between them.
#include <algorithm>
#include "api/hip/graph.h"
#include "api/hip/launch.h"
#include "api/hip/release.h"
#include "build/compile/toolchain.h"

namespace wavekiln::hip {
namespace {

using Nodes = std::vector<GraphNode>;

// Until ROCm 5.3 the types counted from 1, in a library of the same name. A program does not say
// which it was built for, so it gets what the machine's own library would give.
int first_node_type() {
  static const auto installed = release() == 5 ? installed_release(5) : std::nullopt;
  return installed && installed->minor < 3 ? 1 : 0;
}

// With no array, only counts. Otherwise `count` is the array's size, and becomes how many were
// given.
Reply give_nodes(GraphNode* out, Size* count, const Nodes& nodes) {
  if (count == nullptr) return hipErrorInvalidValue;
  if (out == nullptr) return give(count, nodes.size());
  for (Size index = 0; index < *count; ++index)
    out[index] = index < nodes.size() ? nodes[index] : nullptr;
  return give(count, std::min(*count, nodes.size()));
}

Error list_nodes(Graph graph, GraphNode* out, Size* count, bool only_roots,
                 const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        const std::vector<Node> all = only_roots || release() < 6
                                          ? TRY(process.graphs.find(graph))->nodes
                                          : TRY(instantiate(process, graph));
        Nodes nodes;
        for (const Node& node : all) {
          if (!only_roots || node.dependencies.empty()) nodes.push_back(node.handle);
        }
        return give_nodes(out, count, nodes);
      },
      function);
}

Error set_edges(Graph graph, const GraphNode* from, const GraphNode* to, Size count,
                bool are_wanted, const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        const auto state = TRY(process.graphs.find(graph));
        if (count > 0 && (from == nullptr || to == nullptr)) return hipErrorInvalidValue;
        for (Size index = 0; index < count; ++index) {
          TRY(node_in(*state, from[index]));
          Nodes& dependencies = TRY(node_in(*state, to[index]))->dependencies;
          const bool exists = std::ranges::count(dependencies, from[index]) != 0;
          if (exists == are_wanted || from[index] == to[index]) return hipErrorInvalidValue;
          if (are_wanted) {
            dependencies.push_back(from[index]);
          } else {
            std::erase(dependencies, from[index]);
          }
        }
        return hipSuccess;
      },
      function);
}

}  // namespace

HIP_API Error hipGraphCreate(Graph* graph, unsigned flags) {
  return graph_call([&](Process& process) -> Reply {
    if (graph == nullptr || flags != 0) return hipErrorInvalidValue;
    return give(graph, process.graphs.add(std::make_shared<GraphState>()));
  });
}

HIP_API Error hipGraphDestroy(Graph graph) {
  return graph_call([&](Process& process) {
    Reply reply = destroy_graph(process, graph);
    if (reply.code != hipSuccess && graph != nullptr) reply.code = hipErrorIllegalState;
    return reply;
  });
}
HIP_API Error hipGraphDestroyNode(GraphNode node) {
  return graph_call([&](Process& process) { return destroy_node(process, node); });
}

HIP_API Error hipGraphClone(Graph* clone, Graph original) {
  return graph_call([&](Process& process) -> Reply {
    return clone != nullptr ? give(clone, TRY(clone_graph(process, original)))
                            : hipErrorInvalidValue;
  });
}

HIP_API Error hipGraphNodeFindInClone(GraphNode* found, GraphNode original, Graph clone) {
  return graph_call([&](Process& process) -> Reply {
    const auto state = TRY(process.graphs.find(clone));
    const auto node = std::ranges::find(state->nodes, original, &Node::original);
    return original != nullptr && node != state->nodes.end() ? give(found, node->handle)
                                                             : hipErrorInvalidValue;
  });
}

HIP_API Error hipGraphAddDependencies(Graph graph, const GraphNode* from, const GraphNode* to,
                                      Size count) {
  return set_edges(graph, from, to, count, true);
}
HIP_API Error hipGraphRemoveDependencies(Graph graph, const GraphNode* from, const GraphNode* to,
                                         Size count) {
  return set_edges(graph, from, to, count, false);
}

HIP_API Error hipGraphGetNodes(Graph graph, GraphNode* nodes, Size* count) {
  return list_nodes(graph, nodes, count, false);
}
HIP_API Error hipGraphGetRootNodes(Graph graph, GraphNode* nodes, Size* count) {
  return list_nodes(graph, nodes, count, true);
}

HIP_API Error hipGraphGetEdges(Graph graph, GraphNode* from, GraphNode* to, Size* count) {
  return graph_call([&](Process& process) -> Reply {
    if (count == nullptr || (from == nullptr) != (to == nullptr)) return hipErrorInvalidValue;
    const auto state = TRY(process.graphs.find(graph));
    Nodes starts;
    Nodes ends;
    for (const Node& node : state->nodes) {
      starts.insert(starts.end(), node.dependencies.begin(), node.dependencies.end());
      ends.resize(starts.size(), node.handle);
    }
    Size room = *count;
    give_nodes(from, &room, starts);
    return give_nodes(to, count, ends);
  });
}

HIP_API Error hipGraphNodeGetDependencies(GraphNode node, GraphNode* nodes, Size* count) {
  return graph_call([&](Process& process) -> Reply {
    return give_nodes(nodes, count, TRY(find_node(process, node))->dependencies);
  });
}

HIP_API Error hipGraphNodeGetDependentNodes(GraphNode node, GraphNode* nodes, Size* count) {
  return graph_call([&](Process& process) -> Reply {
    Graph owner = *TRY(process.node_owners.find(node));
    return give_nodes(nodes, count, TRY(process.graphs.find(owner))->dependents_of(node));
  });
}

// The flags ask for more about each node than its kind and its kernel.
HIP_API Error hipGraphDebugDotPrint(Graph graph, const char* path, unsigned /*flags*/) {
  return graph_call([&](Process& process) -> Reply {
    constexpr std::array kinds{"kernel", "copy",   "fill",     "host", "graph", "empty",
                               "wait",   "record", "allocate", "free", "values"};
    if (path == nullptr) return hipErrorInvalidValue;
    std::string text = "digraph dot {\n";
    const auto name = [](GraphNode node) { return cat('n', emu::address_of(node)); };
    const auto state = TRY(process.graphs.find(graph));
    for (const Node& node : state->nodes) {
      const auto* launch = std::get_if<Launch>(&node.operation);
      const std::string kernel =
          launch != nullptr
              ? TRY(find_kernel(process, process.current(), launch->function))->kernel.info().name
              : "";
      text +=
          cat(name(node.handle), " [label=\"", kinds[node.operation.index()], ' ',
              replace_all(replace_all(printable(kernel), "\\", "\\\\"), "\"", "\\\""), "\"];\n");
      for (GraphNode earlier : node.dependencies)
        text += cat(name(earlier), " -> ", name(node.handle), ";\n");
    }
    Reply reply = write_file(path, as_bytes(text + "}\n"));
    if (reply.code != hipSuccess) reply.code = hipErrorOperatingSystem;
    return reply;
  });
}

HIP_API Error hipGraphNodeGetType(GraphNode node, int* type) {
  return graph_call([&](Process& process) -> Reply {
    return give(type, type_of(TRY(find_node(process, node))->operation) + first_node_type());
  });
}

}  // namespace wavekiln::hip
