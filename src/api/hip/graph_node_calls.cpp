// Adding each kind of node, changing it, and asking about it.
#include "api/hip/graph_memory.h"
#include "api/hip/node_makers.h"

namespace wavekiln::hip {

HIP_API Error hipGraphAddNode(GraphNode* node, Graph graph, const GraphNode* after, Size count,
                              void* parameters) {
  return add({node, graph, after, count}, described(parameters));
}

HIP_API Error hipGraphNodeSetParams(GraphNode node, void* parameters) {
  return set(node, described(parameters));
}

HIP_API Error hipGraphExecNodeSetParams(GraphExec executable, GraphNode node, void* parameters) {
  return set_in(executable, node, described(parameters));
}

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
  return add({node, graph, after, count}, copying(to, from, size, kind));
}
HIP_API Error hipGraphMemcpyNodeSetParams1D(GraphNode node, void* to, const void* from, Size size,
                                            CopyKind kind) {
  return set(node, copying(to, from, size, kind));
}
HIP_API Error hipGraphExecMemcpyNodeSetParams1D(GraphExec executable, GraphNode node, void* to,
                                                const void* from, Size size, CopyKind kind) {
  return set_in(executable, node, copying(to, from, size, kind));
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
  return child != nullptr ? set_in(executable, node, just(ChildGraph{child}))
                          : finish_call(__func__, hipErrorInvalidValue);
}

// The context is that of the memory, and so is only checked.
HIP_API Error hipDrvGraphAddMemcpyNode(GraphNode* node, Graph graph, const GraphNode* after,
                                       Size count, const void* copy, const void* context) {
  return add({node, graph, after, count}, driver_copying(context != nullptr ? copy : nullptr));
}

HIP_API Error hipDrvGraphMemcpyNodeSetParams(GraphNode node, const void* copy) {
  return set(node, driver_copying(copy));
}

HIP_API Error hipDrvGraphExecMemcpyNodeSetParams(GraphExec executable, GraphNode node,
                                                 const void* copy) {
  return set_in(executable, node, driver_copying(copy));
}

HIP_API Error hipDrvGraphAddMemsetNode(GraphNode* node, Graph graph, const GraphNode* after,
                                       Size count, const void* fill) {
  return add({node, graph, after, count}, driver_filling(fill));
}

HIP_API Error hipDrvGraphExecMemsetNodeSetParams(GraphExec executable, GraphNode node,
                                                 const void* fill) {
  return set_in(executable, node, driver_filling(fill));
}

HIP_API Error hipGraphAddMemAllocNode(GraphNode* node, Graph graph, const GraphNode* after,
                                      Size count, AllocationParameters* parameters) {
  return add({node, graph, after, count}, allocating(parameters));
}

HIP_API Error hipGraphAddMemFreeNode(GraphNode* node, Graph graph, const GraphNode* after,
                                     Size count, void* address) {
  return add({node, graph, after, count},
             freeing(after != nullptr && count == 0 ? nullptr : address));
}

HIP_API Error hipDrvGraphAddMemFreeNode(GraphNode* node, Graph graph, const GraphNode* after,
                                        Size count, void* address) {
  return hipGraphAddMemFreeNode(node, graph, after, count, address);
}

HIP_API Error hipGraphAddBatchMemOpNode(GraphNode* node, Graph graph, const GraphNode* after,
                                        Size count, const ValueBatch* batch) {
  return add({node, graph, after, count}, on_values(batch));
}

HIP_API Error hipGraphBatchMemOpNodeSetParams(GraphNode node, const ValueBatch* batch) {
  return set(node, on_values(batch));
}

HIP_API Error hipGraphExecBatchMemOpNodeSetParams(GraphExec executable, GraphNode node,
                                                  const ValueBatch* batch) {
  return set_in(executable, node, on_values(batch));
}

HIP_API Error hipGraphBatchMemOpNodeGetParams(GraphNode node, ValueBatch* out) {
  return get<Values>(node, out, [](const Values& it) {
    return ValueBatch{.count = static_cast<unsigned>(it.operations.size()),
                      .operations = it.operations.data()};
  });
}

HIP_API Error hipGraphMemAllocNodeGetParams(GraphNode node, AllocationParameters* out) {
  return get<AllocateMemory>(node, out, &AllocateMemory::parameters);
}

HIP_API Error hipGraphMemFreeNodeGetParams(GraphNode node, void** out) {
  return get<FreeMemory>(node, out, [](const FreeMemory& it) { return it.memory->address; });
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
