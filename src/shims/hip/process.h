// Everything that the drop-in library holds for the process: one emulated device, named by
// $WAVEKILN_DEVICE, and the objects behind the handles that it has given out.
#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "shims/hip/allocations.h"
#include "shims/hip/api_call.h"
#include "shims/hip/handle_table.h"
#include "support/try.h"
#include "wavekiln/runtime.h"

namespace wavekiln::hip {

struct StreamState {
  wavekiln::Stream stream;
  unsigned flags = 0;
  int priority = 0;
};

class EventState {
 public:
  explicit EventState(bool is_timed) : is_timed_(is_timed) {}

  [[nodiscard]] bool is_timed() const { return is_timed_; }
  // Empty until it is recorded.
  [[nodiscard]] std::optional<wavekiln::Event> latest() const {
    const std::scoped_lock lock(mutex_);
    return latest_;
  }
  void set_latest(const wavekiln::Event& event) {
    const std::scoped_lock lock(mutex_);
    latest_ = event;
  }

 private:
  bool is_timed_;
  mutable std::mutex mutex_;
  std::optional<wavekiln::Event> latest_;
};

struct ModuleState {
  explicit ModuleState(wavekiln::Module loaded) : module(std::move(loaded)) {}

  wavekiln::Module module;
  std::mutex mutex;
  std::map<std::string, Function, std::less<>> functions;
  std::vector<const void*> variables;
};

struct Process {
  explicit Process(Device opened) : device(std::move(opened)) {}

  Device device;
  Allocations allocations;
  HandleTable<Stream, StreamState> streams{"stream", "unknown-stream"};
  HandleTable<Event, EventState> events{"event", "bad-handle"};
  HandleTable<Module, ModuleState> modules{"module", "bad-handle"};
  HandleTable<Function, Kernel> functions{"function", "bad-handle"};
  std::atomic<unsigned> device_flags = 0;

  // `image` has no length; its own headers give it.
  Result<Module> load_module(const void* image, std::string_view name);
  Result<Module> add_module(std::span<const std::byte> image, std::string_view name);
  Result<> unload_module(Module handle);
  Result<Function> find_function(Module handle, std::string_view name);
  Result<Buffer> find_variable(Module handle, std::string_view name);
  void reset();
};

// Opened at the first call and never destroyed, because programs call HIP from their destructors.
Result<Process*> this_process();

// An api_call whose body needs the device.
template <class Body>
Error device_call(Body body, const char* function = __builtin_FUNCTION()) noexcept {
  return api_call([&]() -> Reply { return body(*TRY(this_process())); }, function);
}

}  // namespace wavekiln::hip
