#include "api/hip/node_makers.h"

#include "api/hip/graph_memory.h"
#include "api/hip/launch.h"
#include "api/hip/registry.h"
#include "api/hip/release.h"

namespace wavekiln::hip {
namespace {

Result<Operation> checked_copy(void* to, const void* from, Size size, CopyKind kind) {
  if (size == 0 || to == nullptr || from == nullptr)
    return bad_graph("a copy node has no bytes to copy", "give it two addresses and a size");
  return Operation(flat_copy(to, from, size, kind));
}

// For a node, ROCm takes a null event for a bad value and not for a bad handle.
Reply as_node_reply(Reply reply) {
  if (reply.code == hipErrorInvalidHandle) reply.code = hipErrorInvalidValue;
  return reply;
}

int kind_of(const Node& node) { return type_of(node.operation); }

// The host's address of a variable is not the device's.
Result<> refuse_if_variable(const void* address) {
  if (!registry().knows(address)) return {};
  return bad_graph("a copy node has variables at both ends",
                   "give the other by hipGetSymbolAddress");
}

Result<> replace(Process& process, Node& node, const Maker& make, bool is_executable) {
  Operation operation = TRY(make(process));
  if (operation.index() != node.operation.index()) return wrong_kind();
  TRY(GraphState{{node}}.refuse_if_owns_memory());
  TRY(check_node(process, operation));
  if (const auto* copy = std::get_if<Copy>(&operation);
      copy != nullptr && is_executable && release() >= 6 &&
      copy->kind != std::get<Copy>(node.operation).kind)
    return bad_graph("a copy's direction cannot change in an executable graph",
                     "instantiate it anew");
  if (auto* launch = std::get_if<Launch>(&operation))
    launch->take_attributes_of(std::get<Launch>(node.operation));
  if (auto* child = std::get_if<ChildGraph>(&operation);
      child != nullptr && child->graph != nullptr) {
    *child = is_executable ? TRY(instantiate_child(process, child->graph))
                           : ChildGraph{TRY(clone_graph(process, child->graph))};
    const ChildGraph& old = std::get<ChildGraph>(node.operation);
    if (!is_executable) {
      TRY(destroy_graph(process, old.graph));
    } else if (!std::ranges::equal(*child->nodes, *old.nodes, {}, kind_of, kind_of)) {
      return bad_graph("the new child graph has other kinds of nodes than the old one",
                       "instantiate the graph anew");
    }
  }
  // A copy, since the program may still have pointers to the old one's arguments.
  node.operation = std::as_const(operation);
  return {};
}

}  // namespace

Diagnostic no_parameters() { return bad_graph("a node's parameters are null", "pass them"); }

Diagnostic wrong_kind() {
  return bad_graph("the node is of another kind", "ask for its kind with hipGraphNodeGetType");
}

Maker just(const Operation& operation) {
  return [=](Process&) { return operation; };
}

Maker launching(const KernelParameters* it) {
  return [=](Process& process) -> Result<Operation> {
    if (it == nullptr || it->function == nullptr) return no_parameters();
    return Operation(
        TRY(make_launch(process, process.current(), it->function,
                        {it->grid, it->block, it->shared_bytes}, {it->pointers, it->extra})));
  };
}

Maker copying(void* to, const void* from, Size size, CopyKind kind) {
  return [=](Process&) { return checked_copy(to, from, size, kind); };
}

Maker to_symbol(const void* symbol, const void* from, Size size, Size offset, CopyKind kind) {
  return [=](Process& process) -> Result<Operation> {
    TRY(refuse_if_variable(from));
    return checked_copy(TRY(address_in_symbol(process, symbol, offset, size)), from, size, kind);
  };
}

Maker from_symbol(void* to, const void* symbol, Size size, Size offset, CopyKind kind) {
  return [=](Process& process) -> Result<Operation> {
    TRY(refuse_if_variable(to));
    return checked_copy(to, TRY(address_in_symbol(process, symbol, offset, size)), size, kind);
  };
}

Maker driver_copying(const void* parameters) {
  return [=](Process&) {
    return parameters != nullptr ? Result<Operation>(as_copy_3d(parameters)) : no_parameters();
  };
}

Maker driver_filling(const void* parameters) {
  if (parameters == nullptr || release() >= 7) return given(static_cast<const Fill*>(parameters));
  const auto& it = *static_cast<const DriverFill*>(parameters);
  return just(Fill{it.to, it.element_size, it.height, it.pitch, it.value, it.width});
}

Maker allocating(AllocationParameters* parameters) {
  return [=](Process& process) -> Result<Operation> {
    if (parameters == nullptr) return no_parameters();
    parameters->address = nullptr;
    const AllocateMemory node = TRY(make_allocation(process, *parameters));
    parameters->address = node.parameters.address;
    return Operation(node);
  };
}

Maker freeing(void* address) {
  return [=](Process& process) -> Result<Operation> {
    return Operation(TRY(make_free(process, address)));
  };
}

Maker on_values(const ValueBatch* batch) {
  return [=](Process&) -> Result<Operation> {
    if (batch == nullptr || batch->operations == nullptr || batch->count > Values::most)
      return no_parameters();
    return Operation(Values{{batch->operations, batch->operations + batch->count}});
  };
}

// The type comes first, and what depends on it 16 bytes on. A copy has 16 more before its own.
Maker described(void* parameters) {
  if (parameters == nullptr) return [](Process&) { return no_parameters(); };
  void* body = static_cast<std::byte*>(parameters) + 16;
  switch (load<int>(parameters)) {
    case 0: return launching(static_cast<const KernelParameters*>(body));
    case 1: return just(load<Copy>(static_cast<std::byte*>(body) + 16));
    case 2: return just(load<Fill>(body));
    case 3: return just(load<HostCall>(body));
    case 4:
      return load<Graph>(body) != nullptr ? just(ChildGraph{load<Graph>(body)})
                                          : described(nullptr);
    case 6: return just(WaitForEvent{load<Event>(body)});
    case 7: return just(RecordEvent{load<Event>(body)});
    case 8:
    case 9: return [](Process&) { return not_emulated("external semaphores"); };
    case 10: return allocating(static_cast<AllocationParameters*>(body));
    case 11: return freeing(load<void*>(body));
    default:
      return [](Process&) {
        return bad_graph("a node's type is not one that has parameters", "check it");
      };
  }
}

Error add(Place place, const Maker& make, const char* function) {
  const auto body = [&](Process& process) -> Reply {
    if (place.node == nullptr || (place.count > 0 && place.dependencies == nullptr))
      return hipErrorInvalidValue;
    TRY(process.graphs.find(place.graph));
    return give(place.node, TRY(add_node(process, place.graph, {place.dependencies, place.count},
                                         TRY(make(process)))));
  };
  return graph_call([&](Process& process) { return as_node_reply(body(process)); }, function);
}

Error set(GraphNode node, const Maker& make, const char* function) {
  const auto body = [&](Process& process) -> Result<> {
    return replace(process, *TRY(find_node(process, node)), make, /*is_executable=*/false);
  };
  return graph_call([&](Process& process) { return as_node_reply(body(process)); }, function);
}

Error set_in(GraphExec executable, GraphNode node, const Maker& make, const char* function) {
  const auto body = [&](Process& process) -> Result<> {
    const auto state = TRY(process.executables.find(executable));
    return replace(process, *TRY(node_in(*state, node)), make, /*is_executable=*/true);
  };
  return graph_call([&](Process& process) { return as_node_reply(body(process)); }, function);
}

}  // namespace wavekiln::hip
