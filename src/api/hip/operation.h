// The work that a stream can be given, as values. A call builds one and submits it, and whether it
// then runs or becomes a node of a graph is decided in one place.
#pragma once

#include <variant>
#include "api/hip/transfer.h"

namespace wavekiln::hip {

// A kernel's arguments. Each copy has its own, since a program may write through pointers().
class ArgumentBlock {
 public:
  ArgumentBlock(const KernelInfo& kernel, std::span<const Argument> values);
  ArgumentBlock(const ArgumentBlock& other) : bytes_(other.bytes_), offsets_(other.offsets_) {}
  ArgumentBlock(ArgumentBlock&&) = default;
  // With the same layout, what pointers() gave stays valid.
  ArgumentBlock& operator=(const ArgumentBlock& other);
  ArgumentBlock& operator=(ArgumentBlock&&) = default;
  ~ArgumentBlock() = default;

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }
  void** pointers();

 private:
  std::vector<std::byte> bytes_;
  std::vector<Size> offsets_;
  std::vector<void*> pointers_;
};

struct Launch {
  const void* function;  // A hipFunction_t, or the host's address of a registered kernel.
  LaunchConfig config;
  ArgumentBlock arguments;
  // These are only remembered, for a graph's node.
  int priority = 0;
  int cooperation = 0;  // As it was set. Any number but zero makes the launch cooperative.
  CacheWindow window{};

  void take_attributes_of(const Launch& other) {
    config.cooperative = other.config.cooperative;
    priority = other.priority;
    cooperation = other.cooperation;
    window = other.window;
  }
};

struct Nothing {};
// In a capture, an event mostly just orders the nodes. It becomes one if it `is_node`.
struct WaitForEvent {
  Event event;
  bool is_node = false;
};

struct RecordEvent {
  Event event;
  bool is_node = false;
};

struct AllocateMemory {
  AllocationParameters parameters;
  std::shared_ptr<std::vector<Grant>> grants;  // What the parameters point to.
  std::shared_ptr<GraphMemory> memory;
};

struct FreeMemory {
  std::shared_ptr<GraphMemory> memory;
};

// Waits for words of memory, and writes them.
struct Values {
  static constexpr unsigned most = 256;

  std::vector<ValueOperation> operations;
  std::uint64_t mask = UINT64_MAX;
};

struct Node;

struct ChildGraph {
  Graph graph = nullptr;                           // The node's own copy.
  std::shared_ptr<const std::vector<Node>> nodes;  // In running order, once instantiated.
};

using Operation = std::variant<Launch, Copy, Fill, HostCall, ChildGraph, Nothing, WaitForEvent,
                               RecordEvent, AllocateMemory, FreeMemory, Values>;

// Its hipGraphNodeType, as ROCm 6 numbers them.
inline int type_of(const Operation& operation) {
  constexpr std::array<int, std::variant_size_v<Operation>> types{0, 1, 2,  3,  4, 5,
                                                                  6, 7, 10, 11, 14};
  return types[operation.index()];
}

struct Node {
  GraphNode handle;
  Operation operation;
  std::vector<GraphNode> dependencies;
  GraphNode original = nullptr;  // In a clone.
  bool is_enabled = true;
};

// Refuses what could not run.
Result<> check(Process& process, const Operation& operation);

enum class Wait : std::uint8_t { never, unless_captured, always };

// When a call returns.
struct Timing {
  Stream stream = nullptr;
  Wait wait = Wait::always;
};

inline Timing queued_on(Stream stream) { return {stream, Wait::never}; }

Result<> submit(Process& process, const Operation& operation, Timing timing);

// For the many calls that do nothing else.
inline Error submit_call(const Operation& operation, Timing timing = {},
                         const char* function = __builtin_FUNCTION()) {
  return device_call([&](Process& process) { return submit(process, operation, timing); },
                     function);
}

}  // namespace wavekiln::hip
