// What a backend implements. The public handles check their arguments and then call these, so a
// backend sees only requests that make sense, and all backends refuse the same ones alike.
#pragma once

#include "support/bytes.h"
#include "support/host.h"
#include "wavekiln/runtime.h"

namespace wavekiln::backend {

// Everything below is reached through shared pointers, and is never copied.
class Object {
 public:
  Object() = default;
  Object(const Object&) = delete;
  Object& operator=(const Object&) = delete;
  virtual ~Object() = default;
};

// Keeps its device alive.
struct Resource : Object {
  std::shared_ptr<Device> device;
};

struct Memory : Resource {
  void* address = nullptr;
  std::size_t size = 0;
};

struct Kernel : Resource {
  KernelInfo info;
  std::shared_ptr<const Module> module;
};

struct Module : Resource {
  [[nodiscard]] virtual std::vector<std::string> kernel_names() const = 0;
  [[nodiscard]] virtual std::vector<std::string> variable_names() const = 0;
  // The caller fills in `device` and `module`.
  virtual Result<std::shared_ptr<Kernel>> kernel(std::string_view name) = 0;
  virtual Result<std::span<std::byte>> variable(std::string_view name) = 0;
};

struct Event : Resource {
  virtual Result<bool> is_reached() = 0;
  virtual Result<> synchronize() = 0;
  // Both have been reached.
  virtual Result<std::chrono::duration<double>> since(const Event& start) = 0;
};

// Its destructor waits for its work.
class Stream : public Object {
 public:
  virtual Result<> launch(const Kernel& kernel, const LaunchConfig& config,
                          std::span<const Argument> arguments) = 0;
  virtual Result<> copy(void* to, const void* from, std::size_t size) = 0;
  virtual Result<> fill(void* to, std::size_t size, ByteView pattern) = 0;
  virtual Result<> call(std::function<void()> function) = 0;
  virtual Result<std::shared_ptr<Event>> record() = 0;
  virtual Result<> wait(const Event& event) = 0;
  virtual Result<bool> is_idle() = 0;
  virtual Result<> synchronize() = 0;
};

// The caller fills in the `device` of what these return.
class Device : public Object {
 public:
  [[nodiscard]] virtual DeviceInfo info() const = 0;
  virtual Result<std::shared_ptr<Module>> load(ByteView image, std::string_view name) = 0;
  virtual Result<std::shared_ptr<Memory>> allocate(std::size_t size, MemoryKind kind) = 0;
  virtual Result<std::shared_ptr<Memory>> map_host_memory(void* address, std::size_t size) = 0;
  virtual Stream& default_stream() = 0;
  virtual Result<std::shared_ptr<Stream>> create_stream() = 0;
  virtual Result<> synchronize() = 0;
  virtual Result<> cancel();
  // A launch never got as far as a stream.
  virtual void note_refusal(const Diagnostic& /*reason*/) {}

  const unsigned opened_at_depth = fork_depth();
};

// A forked child has none of its parent's threads, and so would wait for ever in a destructor.
template <class T>
std::shared_ptr<T> left_alone_after_fork(std::shared_ptr<T> object) {
  auto* kept = new std::shared_ptr<T>(std::move(object));
  return {kept->get(), [kept, depth = fork_depth()](T* /*object*/) {
            if (depth == fork_depth()) delete kept;
          }};
}

template <class T>
wavekiln::Device make_device(auto&&... arguments) {
  return wavekiln::Device(
      left_alone_after_fork(std::make_shared<T>(std::forward<decltype(arguments)>(arguments)...)));
}

}  // namespace wavekiln::backend
