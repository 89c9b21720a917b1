// The work that a stream can be given, as values. A call builds one and submits it, and whether it
// then runs or becomes a node of a graph is decided in one place.
#pragma once

#include <variant>
#include "api/hip/process.h"
#include "runtime/hip_abi/parameters.h"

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
};

struct Nothing {};
struct WaitForEvent {
  Event event;
};
struct RecordEvent {
  Event event;
};

struct Node;

struct ChildGraph {
  Graph graph = nullptr;                           // The node's own copy.
  std::shared_ptr<const std::vector<Node>> nodes;  // In running order, once instantiated.
};

// In the order of hipGraphNodeType.
using Operation =
    std::variant<Launch, Copy, Fill, HostCall, ChildGraph, Nothing, WaitForEvent, RecordEvent>;

struct Node {
  GraphNode handle;
  Operation operation;
  std::vector<GraphNode> dependencies;
  GraphNode original = nullptr;  // In a clone.
  bool is_enabled = true;
};

Copy flat_copy(void* to, const void* from, Size size, CopyKind kind);
Copy pitched_copy(void* to, Size to_pitch, const void* from, Size from_pitch, Size width,
                  Size height, CopyKind kind);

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
