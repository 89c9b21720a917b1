// What a node does. Each kind can be added to a graph, changed there, and changed in an executable
// graph, so each is described once, as a function that makes its operation.
#include <functional>
#include "api/hip/graph.h"
#include "api/hip/launch.h"
#include "api/hip/registry.h"

namespace wavekiln::hip {
namespace {

using Maker = std::function<Result<Operation>(Process&)>;

Diagnostic no_parameters() { return bad_graph("a node's parameters are null", "pass them"); }

Maker just(const Operation& operation) {
  return [=](Process&) { return operation; };
}

Maker given(const auto* parameters) {
  return [=](Process&) {
    return parameters != nullptr ? Result<Operation>(*parameters) : no_parameters();
  };
}

Maker launching(const KernelParameters* it) {
  return [=](Process& process) -> Result<Operation> {
    if (it == nullptr) return no_parameters();
    return Operation(
        TRY(make_launch(process, process.current(), it->function,
                        {it->grid, it->block, it->shared_bytes}, {it->pointers, it->extra})));
  };
}

Maker to_symbol(const void* symbol, const void* from, Size size, Size offset, CopyKind kind) {
  return [=](Process& process) -> Result<Operation> {
    return Operation(
        flat_copy(TRY(address_in_symbol(process, symbol, offset, size)), from, size, kind));
  };
}

Maker from_symbol(void* to, const void* symbol, Size size, Size offset, CopyKind kind) {
  return [=](Process& process) -> Result<Operation> {
    return Operation(
        flat_copy(to, TRY(address_in_symbol(process, symbol, offset, size)), size, kind));
  };
}

struct Place {
  GraphNode* node;
  Graph graph;
  const GraphNode* dependencies;
  Size count;
};

Error add(Place place, const Maker& make, const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        if (place.node == nullptr || (place.count > 0 && place.dependencies == nullptr))
          return hipErrorInvalidValue;
        return give(place.node,
                    TRY(add_node(process, place.graph, {place.dependencies, place.count},
                                 TRY(make(process)))));
      },
      function);
}

Diagnostic wrong_kind() {
  return bad_graph("the node is of another kind", "ask for its kind with hipGraphNodeGetType");
}

Result<> replace(Process& process, Node& node, const Maker& make) {
  const Operation operation = TRY(make(process));
  if (operation.index() != node.operation.index()) return wrong_kind();
  TRY(check(process, operation));
  // A copy, since the program may still have pointers to the old one's arguments.
  node.operation = operation;
  return {};
}

Error set(GraphNode node, const Maker& make, const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        return replace(process, *TRY(find_node(process, node)), make);
      },
      function);
}

Error set_in(GraphExec executable, GraphNode node, const Maker& make,
             const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        const auto state = TRY(process.executables.find(executable));
        return replace(process, *TRY(node_in(*state, node)), make);
      },
      function);
}

template <class Kind, class Out, class Projection>
Error get(GraphNode node, Out* out, Projection projection,
          const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        auto* operation = std::get_if<Kind>(&TRY(find_node(process, node))->operation);
        return operation != nullptr ? give(out, std::invoke(projection, *operation)) : wrong_kind();
      },
      function);
}

}  // namespace

HIP_API Error hipGraphAddKernelNode(GraphNode* node, Graph graph, const GraphNode* after,
                                    Size count, const KernelParameters* parameters) {
  return add({node, graph, after, count}, launching(parameters));
}
HIP_API Error hipGraphKernelNodeSetParams(GraphNode node, const KernelParameters* parameters) {
  return set(node, launching(parameters));
}
HIP_API Error hipGraphExecKernelNodeSetParams(GraphExec executable, GraphNode node,
                                              const KernelParameters* parameters) {
  return set_in(executable, node, launching(parameters));
}

HIP_API Error hipGraphAddMemcpyNode(GraphNode* node, Graph graph, const GraphNode* after,
                                    Size count, const Copy* copy) {
  return add({node, graph, after, count}, given(copy));
}
HIP_API Error hipGraphMemcpyNodeSetParams(GraphNode node, const Copy* copy) {
  return set(node, given(copy));
}
HIP_API Error hipGraphExecMemcpyNodeSetParams(GraphExec executable, GraphNode node,
                                              const Copy* copy) {
  return set_in(executable, node, given(copy));
}

HIP_API Error hipGraphAddMemcpyNode1D(GraphNode* node, Graph graph, const GraphNode* after,
                                      Size count, void* to, const void* from, Size size,
                                      CopyKind kind) {
  return add({node, graph, after, count}, just(flat_copy(to, from, size, kind)));
}
HIP_API Error hipGraphMemcpyNodeSetParams1D(GraphNode node, void* to, const void* from, Size size,
                                            CopyKind kind) {
  return set(node, just(flat_copy(to, from, size, kind)));
}
HIP_API Error hipGraphExecMemcpyNodeSetParams1D(GraphExec executable, GraphNode node, void* to,
                                                const void* from, Size size, CopyKind kind) {
  return set_in(executable, node, just(flat_copy(to, from, size, kind)));
}

HIP_API Error hipGraphAddMemcpyNodeToSymbol(GraphNode* node, Graph graph, const GraphNode* after,
                                            Size count, const void* symbol, const void* from,
                                            Size size, Size offset, CopyKind kind) {
  return add({node, graph, after, count}, to_symbol(symbol, from, size, offset, kind));
}
HIP_API Error hipGraphMemcpyNodeSetParamsToSymbol(GraphNode node, const void* symbol,
                                                  const void* from, Size size, Size offset,
                                                  CopyKind kind) {
  return set(node, to_symbol(symbol, from, size, offset, kind));
}
HIP_API Error hipGraphExecMemcpyNodeSetParamsToSymbol(GraphExec executable, GraphNode node,
                                                      const void* symbol, const void* from,
                                                      Size size, Size offset, CopyKind kind) {
  return set_in(executable, node, to_symbol(symbol, from, size, offset, kind));
}

HIP_API Error hipGraphAddMemcpyNodeFromSymbol(GraphNode* node, Graph graph, const GraphNode* after,
                                              Size count, void* to, const void* symbol, Size size,
                                              Size offset, CopyKind kind) {
  return add({node, graph, after, count}, from_symbol(to, symbol, size, offset, kind));
}
HIP_API Error hipGraphMemcpyNodeSetParamsFromSymbol(GraphNode node, void* to, const void* symbol,
                                                    Size size, Size offset, CopyKind kind) {
  return set(node, from_symbol(to, symbol, size, offset, kind));
}
HIP_API Error hipGraphExecMemcpyNodeSetParamsFromSymbol(GraphExec executable, GraphNode node,
                                                        void* to, const void* symbol, Size size,
                                                        Size offset, CopyKind kind) {
  return set_in(executable, node, from_symbol(to, symbol, size, offset, kind));
}

HIP_API Error hipGraphAddMemsetNode(GraphNode* node, Graph graph, const GraphNode* after,
                                    Size count, const Fill* fill) {
  return add({node, graph, after, count}, given(fill));
}
HIP_API Error hipGraphMemsetNodeSetParams(GraphNode node, const Fill* fill) {
  return set(node, given(fill));
}
HIP_API Error hipGraphExecMemsetNodeSetParams(GraphExec executable, GraphNode node,
                                              const Fill* fill) {
  return set_in(executable, node, given(fill));
}

HIP_API Error hipGraphAddHostNode(GraphNode* node, Graph graph, const GraphNode* after, Size count,
                                  const HostCall* call) {
  return add({node, graph, after, count}, given(call));
}
HIP_API Error hipGraphHostNodeSetParams(GraphNode node, const HostCall* call) {
  return set(node, given(call));
}
HIP_API Error hipGraphExecHostNodeSetParams(GraphExec executable, GraphNode node,
                                            const HostCall* call) {
  return set_in(executable, node, given(call));
}

HIP_API Error hipGraphAddEventRecordNode(GraphNode* node, Graph graph, const GraphNode* after,
                                         Size count, Event event) {
  return add({node, graph, after, count}, just(RecordEvent{event}));
}
HIP_API Error hipGraphEventRecordNodeSetEvent(GraphNode node, Event event) {
  return set(node, just(RecordEvent{event}));
}
HIP_API Error hipGraphExecEventRecordNodeSetEvent(GraphExec executable, GraphNode node,
                                                  Event event) {
  return set_in(executable, node, just(RecordEvent{event}));
}

HIP_API Error hipGraphAddEventWaitNode(GraphNode* node, Graph graph, const GraphNode* after,
                                       Size count, Event event) {
  return add({node, graph, after, count}, just(WaitForEvent{event}));
}
HIP_API Error hipGraphEventWaitNodeSetEvent(GraphNode node, Event event) {
  return set(node, just(WaitForEvent{event}));
}
HIP_API Error hipGraphExecEventWaitNodeSetEvent(GraphExec executable, GraphNode node, Event event) {
  return set_in(executable, node, just(WaitForEvent{event}));
}

HIP_API Error hipGraphAddEmptyNode(GraphNode* node, Graph graph, const GraphNode* after,
                                   Size count) {
  return add({node, graph, after, count}, just(Nothing{}));
}
HIP_API Error hipGraphAddChildGraphNode(GraphNode* node, Graph graph, const GraphNode* after,
                                        Size count, Graph child) {
  return child != nullptr ? add({node, graph, after, count}, just(ChildGraph{child}))
                          : finish_call(__func__, hipErrorInvalidValue);
}
HIP_API Error hipGraphExecChildGraphNodeSetParams(GraphExec executable, GraphNode node,
                                                  Graph child) {
  return set_in(executable, node, [=](Process& process) -> Result<Operation> {
    return Operation(TRY(instantiate_child(process, child)));
  });
}

HIP_API Error hipGraphKernelNodeGetParams(GraphNode node, KernelParameters* out) {
  return get<Launch>(node, out, [](Launch& launch) {
    return KernelParameters{launch.config.block,
                            nullptr,
                            launch.function,
                            launch.config.grid,
                            launch.arguments.pointers(),
                            launch.config.dynamic_lds_bytes};
  });
}
HIP_API Error hipGraphMemcpyNodeGetParams(GraphNode node, Copy* out) {
  return get<Copy>(node, out, std::identity());
}
HIP_API Error hipGraphMemsetNodeGetParams(GraphNode node, Fill* out) {
  return get<Fill>(node, out, std::identity());
}
HIP_API Error hipGraphHostNodeGetParams(GraphNode node, HostCall* out) {
  return get<HostCall>(node, out, std::identity());
}
HIP_API Error hipGraphEventRecordNodeGetEvent(GraphNode node, Event* out) {
  return get<RecordEvent>(node, out, &RecordEvent::event);
}
HIP_API Error hipGraphEventWaitNodeGetEvent(GraphNode node, Event* out) {
  return get<WaitForEvent>(node, out, &WaitForEvent::event);
}
HIP_API Error hipGraphChildGraphNodeGetGraph(GraphNode node, Graph* out) {
  return get<ChildGraph>(node, out, &ChildGraph::graph);
}

}  // namespace wavekiln::hip
