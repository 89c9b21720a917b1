// What graphs hold besides their nodes' work: kernels' attributes, memory, and the program's
// objects.
#include "api/hip/graph_memory.h"
#include "api/hip/node_makers.h"

namespace wavekiln::hip {
namespace {

// hipLaunchAttributeID.
enum KernelAttribute : std::uint8_t { cache_window = 1, cooperative = 2, priority = 8 };

// hipGraphMemAttributeType.
enum MemoryAttribute : std::uint8_t {
  graph_used_now,
  graph_used_highest,
  graph_reserved_now,
  graph_reserved_highest
};

bool is_valid(const CacheWindow& window) {
  constexpr int persisting = 2;
  // The device's largest window is empty.
  return window.size == 0 && window.hit_ratio >= 0 && window.hit_ratio <= 1 &&
         window.on_miss != persisting;
}

bool is_count(unsigned count) { return count > 0 && count <= INT32_MAX; }

template <class Body>
Error memory_call(int number, Body body, const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        const auto device = process.numbered(number);
        return device ? Reply(body(*device.value()->graph_memory)) : hipErrorInvalidDevice;
      },
      function);
}

// As in ROCm, an object that has been destroyed is passed over.
template <class Body>
Error object_call(UserObject object, unsigned count, Body body,
                  const char* function = __builtin_FUNCTION()) {
  return graph_call(
      [&](Process& process) -> Reply {
        if (object == nullptr || !is_count(count)) return hipErrorInvalidValue;
        const auto state = process.user_objects.find(object);
        return state ? Reply(body(process, *state.value())) : hipSuccess;
      },
      function);
}

}  // namespace

HIP_API Error hipGraphKernelNodeSetAttribute(GraphNode node, int attribute, const void* value) {
  return node_call<Launch>(node, [&](Launch& launch) -> Reply {
    if (value == nullptr) return hipErrorInvalidValue;
    if (attribute == cooperative) {
      launch.cooperation = load<int>(value);
      return give(&launch.config.cooperative, launch.cooperation != 0);
    }
    if (attribute == priority && std::abs(load<int>(value)) <= 1)
      return give(&launch.priority, load<int>(value));
    return attribute == cache_window && is_valid(load<CacheWindow>(value))
               ? give(&launch.window, load<CacheWindow>(value))
               : hipErrorInvalidValue;
  });
}

HIP_API Error hipGraphKernelNodeGetAttribute(GraphNode node, int attribute, void* out) {
  return node_call<Launch>(node, [&](const Launch& launch) -> Reply {
    if (attribute == cooperative)
      return give(static_cast<int*>(out),
                  launch.config.cooperative && launch.cooperation == 0 ? 1 : launch.cooperation);
    if (attribute == priority) return give(static_cast<int*>(out), launch.priority);
    return attribute == cache_window ? give(static_cast<CacheWindow*>(out), launch.window)
                                     : hipErrorInvalidValue;
  });
}

HIP_API Error hipGraphKernelNodeCopyAttributes(GraphNode from, GraphNode to) {
  return node_call<Launch>(from, [&](const Launch& source) {
    return node_call<Launch>(to, [&](Launch& launch) {
      launch.take_attributes_of(source);
      return hipSuccess;
    });
  });
}

HIP_API Error hipDeviceGetGraphMemAttribute(int number, unsigned attribute, std::uint64_t* out) {
  return memory_call(number, [&](const GraphMemoryUse& use) -> Reply {
    const std::array values{use.used.now, use.used.highest, use.reserved.now, use.reserved.highest};
    return attribute < values.size() ? give(out, values[attribute]) : hipErrorInvalidValue;
  });
}

HIP_API Error hipDeviceSetGraphMemAttribute(int number, unsigned attribute,
                                            const std::uint64_t* value) {
  return memory_call(number, [&](GraphMemoryUse& use) -> Reply {
    if (value == nullptr || *value != 0 ||
        (attribute != graph_used_highest && attribute != graph_reserved_highest))
      return hipErrorInvalidValue;
    return give(&(attribute == graph_used_highest ? use.used : use.reserved).highest, 0);
  });
}

HIP_API Error hipDeviceGraphMemTrim(int number) {
  return memory_call(number, [](const GraphMemoryUse& use) {
    for (GraphMemory* block : use.blocks) block->trim();
    return hipSuccess;
  });
}

HIP_API Error hipUserObjectCreate(UserObject* object, void* data, HostFunction destructor,
                                  unsigned count, unsigned flags) {
  return graph_call([&](Process& process) -> Reply {
    constexpr unsigned does_not_wait = 1;
    if (object == nullptr || destructor == nullptr || !is_count(count) || flags != does_not_wait)
      return hipErrorInvalidValue;
    return give(object, process.user_objects.add(
                            std::make_shared<UserObjectState>(HostCall{destructor, data}, count)));
  });
}

HIP_API Error hipUserObjectRetain(UserObject object, unsigned count) {
  return object_call(object, count, [&](Process&, UserObjectState& state) {
    state.references += count;
    return hipSuccess;
  });
}

HIP_API Error hipUserObjectRelease(UserObject object, unsigned count) {
  return object_call(object, count, [&](Process& process, const UserObjectState& state) {
    if (count <= state.references) References(process, object, count).drop(count);
    return hipSuccess;
  });
}

HIP_API Error hipGraphRetainUserObject(Graph graph, UserObject object, unsigned count,
                                       unsigned takes_callers) {
  return object_call(object, count, [&](Process& process, UserObjectState& state) -> Reply {
    if (takes_callers > 1) return hipErrorInvalidValue;
    TRY(process.graphs.find(graph))
        ->user_objects.try_emplace(object, process, object, 0)
        .first->second.add(count);
    if (takes_callers == 0) state.references += count;
    return hipSuccess;
  });
}

HIP_API Error hipGraphReleaseUserObject(Graph graph, UserObject object, unsigned count) {
  return object_call(object, count, [&](Process& process, UserObjectState&) -> Reply {
    const auto state = TRY(process.graphs.find(graph));
    if (const auto held = state->user_objects.find(object); held != state->user_objects.end())
      held->second.drop(count);
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
