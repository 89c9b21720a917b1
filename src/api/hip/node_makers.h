// What a node does. Each kind can be added to a graph, changed there, and changed in an executable
// graph, so each is described once, as a function that makes its operation.
#pragma once

#include "api/hip/graph.h"

namespace wavekiln::hip {

using Maker = std::function<Result<Operation>(Process&)>;

Diagnostic no_parameters();
Diagnostic wrong_kind();

Maker just(const Operation& operation);

Maker given(const auto* parameters) {
  return [=](Process&) {
    return parameters != nullptr ? Result<Operation>(*parameters) : no_parameters();
  };
}

Maker launching(const KernelParameters* it);
Maker copying(void* to, const void* from, Size size, CopyKind kind);
Maker to_symbol(const void* symbol, const void* from, Size size, Size offset, CopyKind kind);
Maker from_symbol(void* to, const void* symbol, Size size, Size offset, CopyKind kind);
Maker driver_copying(const void* parameters);
Maker driver_filling(const void* parameters);
// It puts the address in the parameters.
Maker allocating(AllocationParameters* parameters);
Maker freeing(void* address);
Maker on_values(const ValueBatch* batch);
// hipGraphNodeParams, which describes any kind.
Maker described(void* parameters);

struct Place {
  GraphNode* node;
  Graph graph;
  const GraphNode* dependencies;
  Size count;
};

Error add(Place place, const Maker& make, const char* function = __builtin_FUNCTION());
Error set(GraphNode node, const Maker& make, const char* function = __builtin_FUNCTION());
Error set_in(GraphExec executable, GraphNode node, const Maker& make,
             const char* function = __builtin_FUNCTION());

// Calls `body` with the node's operation, if that is of this kind.
template <class Kind, class Body>
Error node_call(GraphNode node, Body body, const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        auto* operation = std::get_if<Kind>(&TRY(find_node(process, node))->operation);
        return operation != nullptr ? Reply(body(*operation)) : wrong_kind();
      },
      function);
}

template <class Kind, class Out, class Projection>
Error get(GraphNode node, Out* out, Projection projection,
          const char* function = __builtin_FUNCTION()) {
  return node_call<Kind>(
      node, [&](Kind& it) { return give(out, std::invoke(projection, it)); }, function);
}

}  // namespace wavekiln::hip
