// Everything that the drop-in library holds for the process: the emulated devices that
// $WAVEKILN_DEVICE lists, and the objects behind the handles that it has given out.
#pragma once

#include <atomic>
#include <deque>
#include <map>
#include <mutex>
#include <unordered_set>
#include "api/hip/allocations.h"
#include "api/hip/api_call.h"
#include "api/hip/handle_table.h"
#include "runtime/backends/emu/visible_devices.h"
#include "runtime/hip_abi/parameters.h"
#include "support/try.h"
#include "wavekiln/runtime.h"

namespace wavekiln::hip {

struct ArrayState;
struct Capture;
struct DeviceState;
struct EventState;
struct GraphMemoryUse;
struct GraphState;
struct PhysicalState;
struct TextureReferenceState;
struct TextureState;
struct UserObjectState;

std::uint64_t next_stream_serial();

struct StreamState {
  wavekiln::Stream stream;
  DeviceState* device;
  unsigned flags = 0;
  int priority = 0;
  std::uint64_t serial = next_stream_serial();
  std::vector<std::uint32_t> unit_mask{};  // Kernels give the same results on any compute units.
  // While it is being captured: the nodes that the next one will depend on.
  std::shared_ptr<Capture> capture;
  std::vector<GraphNode> frontier;
};

struct DeviceState {
  DeviceState(int ordinal, Emulator opened, VisibleDevice known_as);

  int number;
  Emulator emulator;
  VisibleDevice identity;
  Device device = emulator.device();
  std::shared_ptr<StreamState> null_stream;
  std::atomic<unsigned> flags = 1;  // It spins while it waits, ROCm says.
  std::atomic<std::uint32_t> stack_bytes;
  std::atomic<Size> heap_bytes = 8 << 20;  // At first. It grows, so this is only asked for again.
  Pool default_pool = nullptr;
  std::atomic<Pool> pool = nullptr;
  std::shared_ptr<GraphMemoryUse> graph_memory;
};

struct ModuleState {
  ModuleState(wavekiln::Module loaded, int on_device)
      : module(std::move(loaded)), device(on_device) {}

  // Much faster than asking the module, which works out why it has no such kernel.
  bool has_kernel(const std::string& name);

  wavekiln::Module module;
  int device;
  std::mutex mutex;
  std::map<std::string, Function, std::less<>> functions;
  std::unordered_set<std::string> kernel_names;  // Filled at the first lookup.
  std::vector<const void*> variables;
  std::map<std::string, Buffer, std::less<>> managed;  // Unless the program has registered them.
};

struct FunctionState {
  Kernel kernel;
  int device;
};

struct Process {
  Process(const std::vector<Emulator>& opened, std::span<const VisibleDevice> identities);

  // By HIP_LAUNCH_BLOCKING, AMD_SERIALIZE_KERNEL and AMD_SERIALIZE_COPY.
  const bool waits_for_kernels;
  const bool waits_for_copies;

  std::deque<DeviceState> devices;
  Allocations allocations;
  HandleTable<Stream, StreamState> streams{"stream", "unknown-stream"};
  HandleTable<Event, EventState> events{"event", "bad-handle"};
  HandleTable<Module, ModuleState> modules{"module", "bad-handle"};
  HandleTable<Function, FunctionState> functions{"function", "bad-handle"};

  HandleTable<Pool, MemoryPool> pools{"memory pool", "unknown-pool"};
  HandleTable<PhysicalMemory, PhysicalState> physical{"block of memory", "unknown-memory"};

  HandleTable<const void*, ArrayState> arrays{"array", "bad-handle"};
  HandleTable<const void*, ArrayState> mipmapped_arrays{"mipmapped array", "bad-handle"};
  HandleTable<const void*, TextureState> textures{"texture or surface", "unknown-texture"};
  // Those of modules that the program has loaded itself.
  HandleTable<const void*, TextureReferenceState> texture_references{"texture reference",
                                                                     "unknown-texture"};

  // Guards graphs, and everything about captures.
  std::recursive_mutex graph_mutex;
  HandleTable<Graph, GraphState> graphs{"graph", "bad-graph"};
  HandleTable<GraphNode, Graph> node_owners{"graph node", "bad-graph"};
  HandleTable<GraphExec, GraphState> executables{"executable graph", "bad-graph"};
  HandleTable<UserObject, UserObjectState> user_objects{"user object", "bad-graph"};
  std::vector<std::shared_ptr<Capture>> captures;

  // Each thread has its own.
  DeviceState& current();
  static void make_current(const DeviceState& device);
  Result<DeviceState*> numbered(int number);
  [[nodiscard]] bool has(Location location) const {
    return location.type == Location::on_a_device && location.device >= 0 &&
           location.device < std::ssize(devices);
  }
  // Waits for every device, and leaves any fault to be reported.
  void drain() const;

  // `image` has no length; its own headers give it.
  Result<Module> load_module(DeviceState& device, const void* image, std::string_view name);
  Result<Module> add_module(DeviceState& device, std::span<const std::byte> image,
                            std::string_view name);
  // For a module that the program has loaded itself.
  Result<> allocate_managed_variables(Module handle);
  Result<> unload_module(Module handle);
  Result<Function> find_function(Module handle, std::string_view name);
  Result<Buffer> find_variable(Module handle, std::string_view name);
  Result<> reset(DeviceState& device);
};

// Opened at the first call and never destroyed, because programs call HIP from their destructors.
Result<Process*> this_process();
// Null before the first call that needs a device, and once the program has begun to exit.
Process* running_process();

// An api_call whose body needs the devices.
template <class Body>
Error device_call(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  return api_call([&]() -> Reply { return body(*TRY(this_process())); }, function);
}

// One whose body needs the device with that number.
template <class Body>
Error numbered_call(int number, Body body, const char* function = __builtin_FUNCTION()) noexcept {
  return device_call(
      [&](Process& process) -> Reply {
        // Programs count upwards until they get this, so it comes with no explanation.
        const auto device = process.numbered(number);
        return device ? Reply(body(*device.value())) : hipErrorInvalidDevice;
      },
      function);
}

}  // namespace wavekiln::hip
