// Everything that the HSA library holds for the process.
#pragma once

#include <variant>

#include "api/hsa/executable.h"
#include "api/hsa/memory.h"
#include "api/hsa/queue.h"
#include "emu/memory/page_advice.h"
#include "emu/memory/virtual_memory.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln::hsa {

Diagnostic unknown_handle(std::string_view noun, const void* handle);

// The live objects of one kind, by their handles.
template <class T>
class Handles {
 public:
  explicit Handles(std::string_view noun) : noun_(noun) {}

  void add(const void* handle, std::shared_ptr<T> object) {
    const std::scoped_lock lock(mutex_);
    objects_.emplace(handle, std::move(object));
  }

  Result<std::shared_ptr<T>> find(const void* handle) const {
    const std::scoped_lock lock(mutex_);
    const auto found = objects_.find(handle);
    if (found == objects_.end()) return unknown_handle(noun_, handle);
    return found->second;
  }

  Result<> remove(const void* handle) {
    const std::shared_ptr<T> dropped_after_unlocking = TRY(find(handle));
    const std::scoped_lock lock(mutex_);
    objects_.erase(handle);
    return {};
  }

  [[nodiscard]] std::vector<std::shared_ptr<T>> all() const {
    const std::scoped_lock lock(mutex_);
    std::vector<std::shared_ptr<T>> objects;
    objects.reserve(objects_.size());
    for (const auto& [handle, object] : objects_) objects.push_back(object);
    return objects;
  }

 private:
  std::string_view noun_;
  mutable std::mutex mutex_;
  std::map<const void*, std::shared_ptr<T>> objects_;
};

struct Image;

// Memory that has no address until the program maps it.
struct Physical {
  std::shared_ptr<emu::VirtualMemory::Block> block;
  const Pool* pool;
  u32 type;
};

struct Runtime {
  // hsa_amd_event_t, for a memory fault.
  struct FaultEvent {
    u32 type = 0;
    const Agent* agent;
    u64 address = 0;
    u32 reasons = 1U << 5;  // The address is not known.
  };
  using FaultHandler = std::function<Code(const FaultEvent&)>;

  // It is never destroyed, since its threads outlive the program's destructors.
  static Result<Runtime*> start();
  // Null until then.
  static Runtime* started();

  explicit Runtime(std::deque<Agent> all);

  Agent& host() { return agents.front(); }
  Agent& first_gpu() { return agents[1]; }

  // These check a handle.
  Result<Agent*> agent(const Agent* handle);
  Result<Gpu*> gpu(const Agent* handle);
  Result<const Pool*> pool(const Pool* handle);

  // Does the work once those signals are zero, and then counts `done` down.
  Result<> run_on_engine(Agent& near, unsigned engine, std::span<const Signal* const> after,
                         Signal* done, std::function<void()> work);

  void add_fault_handler(FaultHandler handler);
  // False if the program is to end.
  bool report_memory_fault(const Agent& agent);

  std::atomic<int> users = 0;  // Calls of hsa_init, less those of hsa_shut_down.
  std::deque<Agent> agents;    // The host comes first.
  Signals signals;
  Memory memory;
  emu::VirtualMemory virtual_memory;
  emu::PageAdvice advice;
  Loader loader;

  Handles<Queue> queues{"queue"};
  Handles<Reader> readers{"reader"};
  Handles<Executable> executables{"executable"};
  Handles<Physical> physical{"memory"};
  Handles<Image> images{"image"};
  Handles<std::monostate> samplers{"sampler"};

 private:
  std::mutex mutex_;
  std::vector<FaultHandler> fault_handlers_;
};

template <class Body>
Code api_call(Body body, const char* function = __builtin_FUNCTION()) noexcept try {
  Runtime* runtime = Runtime::started();
  if (runtime == nullptr || runtime->users <= 0) return Code::not_initialised;
  return finish_call(function, body(*runtime));
} catch (const std::exception& error) {
  return finish_call(function, Diagnostic{Status::out_of_memory, "system-error", error.what()});
}

template <class Body>
Code agent_call(const Agent* agent, Body body,
                const char* function = __builtin_FUNCTION()) noexcept {
  return api_call(
      [&](Runtime& runtime) -> Reply { return body(runtime, *TRY(runtime.agent(agent))); },
      function);
}

// HSA has a function for each memory order. Here all of them have the strictest.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define HSA_ORDERED(name, body, parameters, arguments) \
  HSA_API decltype(std::function(body))::result_type name parameters { return body arguments; }
// NOLINTEND(bugprone-macro-parentheses)
#define HSA_ACQUIRING(name, ...)           \
  HSA_ORDERED(name##_relaxed, __VA_ARGS__) \
  HSA_ORDERED(name##_acquire, __VA_ARGS__) \
  HSA_ORDERED(name##_scacquire, __VA_ARGS__)
#define HSA_RELEASING(name, ...)           \
  HSA_ORDERED(name##_relaxed, __VA_ARGS__) \
  HSA_ORDERED(name##_release, __VA_ARGS__) \
  HSA_ORDERED(name##_screlease, __VA_ARGS__)
#define HSA_UPDATING(name, ...)              \
  HSA_ACQUIRING(name, __VA_ARGS__)           \
  HSA_ORDERED(name##_release, __VA_ARGS__)   \
  HSA_ORDERED(name##_screlease, __VA_ARGS__) \
  HSA_ORDERED(name##_acq_rel, __VA_ARGS__)   \
  HSA_ORDERED(name##_scacq_screl, __VA_ARGS__)

}  // namespace wavekiln::hsa
