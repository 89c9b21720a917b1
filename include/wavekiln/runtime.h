// Loads and runs device code, the same way on the emulator and on a card.
//
// Every class here is a shared handle: copies refer to one object. Dropping the last handle to a
// buffer, module or stream first waits for queued work that may use it. All calls are thread-safe.
#pragma once

#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "wavekiln/result.h"

namespace wavekiln {

namespace backend {
class Device;
class Stream;
struct Event;
struct Kernel;
struct Memory;
struct Module;
}  // namespace backend

struct Dim3 {
  std::uint32_t x = 1, y = 1, z = 1;
};

struct LaunchConfig {
  Dim3 grid{};   // In workgroups.
  Dim3 block{};  // In work-items.
  std::uint32_t dynamic_lds_bytes = 0;
  // For each work-item of a kernel that recurses or calls through pointers. 0 is the device's
  // default.
  std::uint32_t stack_bytes = 0;
  // All workgroups run at once, so that they may wait for each other at a grid-wide barrier.
  bool cooperative = false;
  // Along an axis where this is not 0, the grid's last workgroup has only so many work-items.
  // NVIDIA's cards have no such partial workgroups.
  Dim3 remainder{0, 0, 0};
  // In workgroups, on an emulated gfx1250. A kernel that was compiled for one size gets that one.
  Dim3 cluster{};
};

struct DeviceInfo {
  std::string id{};  // What open_device takes.
  std::string name{};
  std::string target{};
  std::uint64_t memory_bytes = 0;
  std::uint32_t compute_units = 0;
  std::uint32_t wave_size = 0;
  std::uint32_t max_workgroup_size = 0;
  std::uint32_t lds_bytes = 0;
  Dim3 max_grid{UINT32_MAX, UINT32_MAX, UINT32_MAX};  // In workgroups.
  std::uint64_t max_workitems_per_axis = UINT32_MAX;
};

struct ParameterInfo {
  std::string name{};  // May be empty.
  std::uint32_t offset = 0;
  std::uint32_t size = 0;
  bool is_pointer = false;
  // A number such as "i32" or "f16", a pointer to some such as "f32*", or "*" for any other
  // pointer. Empty if the code does not say, or for a vector or a struct.
  std::string type{};
};

struct KernelInfo {
  std::string name{};
  std::vector<ParameterInfo> parameters{};  // Without the hidden ones.
  std::uint32_t max_workgroup_size = 0;
  std::uint32_t lds_bytes = 0;
  std::uint32_t scratch_bytes = 0;  // For each work-item.
  std::uint32_t vgprs = 0;
  std::uint32_t sgprs = 0;
  bool needs_whole_workgroups = false;  // It was compiled not to expect LaunchConfig::remainder.
  std::uint32_t wave_size = 0;
  bool spans_compute_units = false;  // On RDNA, a workgroup may use both units of a pair.
};

enum class MemoryKind {
  device,
  host,  // Pinned: the host may use address() as an ordinary pointer.
};

template <class R>
concept PlainRange = std::ranges::contiguous_range<R> && std::ranges::sized_range<R> &&
                     std::is_trivially_copyable_v<std::ranges::range_value_t<R>>;

// Memory that kernels can reach.
class WAVEKILN_API Buffer {
 public:
  explicit Buffer(std::shared_ptr<backend::Memory> memory);

  [[nodiscard]] void* address() const { return address_; }
  [[nodiscard]] std::size_t size() const { return size_; }
  Result<Buffer> slice(std::size_t offset, std::size_t size) const;

  // These run on the default stream and return when they are done.
  Result<> write_bytes(std::span<const std::byte> from) const;
  Result<> read_bytes(std::span<std::byte> into) const;

  Result<> write(const PlainRange auto& from) const {
    return write_bytes(std::as_bytes(std::span(from)));
  }

  template <class T>
  Result<std::vector<T>> read() const {
    std::vector<T> values(size_ / sizeof(T));
    if (auto done = read_bytes(std::as_writable_bytes(std::span(values))); !done) {
      return done.error();
    }
    return values;
  }

 private:
  friend class Argument;
  friend class Stream;

  std::shared_ptr<backend::Memory> memory_;
  void* address_;
  std::size_t size_;
};

// A view of one kernel argument. The launch call copies the value.
class Argument {
 public:
  template <class T>
    requires std::is_trivially_copyable_v<T>
  Argument(const T& value) : bytes_(std::as_bytes(std::span(&value, 1))) {}
  Argument(const Buffer& buffer) : Argument(buffer.address_) {}
  Argument(const void* value, std::size_t size)
      : bytes_(static_cast<const std::byte*>(value), size) {}

  [[nodiscard]] std::span<const std::byte> bytes() const { return bytes_; }

 private:
  std::span<const std::byte> bytes_;
};

class WAVEKILN_API Kernel {
 public:
  explicit Kernel(std::shared_ptr<backend::Kernel> kernel) : kernel_(std::move(kernel)) {}

  [[nodiscard]] const KernelInfo& info() const;

  // Fails if the kernel would misread arguments of these types, such as an integer for a float.
  // They are spelled like ParameterInfo::type, or as "f32x" for a vector. An empty one always fits.
  Result<> check_types(std::span<const std::string> types) const;

  // Runs on the default stream and waits, so a fault in the kernel is this call's error.
  Result<> launch_with(const LaunchConfig& config, std::span<const Argument> arguments) const;

  template <class... Args>
  Result<> launch(const LaunchConfig& config, const Args&... arguments) const {
    return launch_with(config, std::array<Argument, sizeof...(Args)>{arguments...});
  }

 private:
  friend class Stream;

  std::shared_ptr<backend::Kernel> kernel_;
};

class WAVEKILN_API Module {
 public:
  explicit Module(std::shared_ptr<backend::Module> module) : module_(std::move(module)) {}

  [[nodiscard]] std::vector<std::string> kernel_names() const;
  [[nodiscard]] std::vector<std::string> variable_names() const;
  Result<Kernel> kernel(std::string_view name) const;
  Result<Buffer> variable(std::string_view name) const;

 private:
  std::shared_ptr<backend::Module> module_;
};

// A point in a stream's work. See Stream::record.
class WAVEKILN_API Event {
 public:
  explicit Event(std::shared_ptr<backend::Event> event) : event_(std::move(event)) {}

  Result<bool> is_reached() const;
  Result<> synchronize() const;
  // Waits for both events.
  Result<std::chrono::duration<double>> since(const Event& start) const;

 private:
  friend class Emulator;
  friend class Stream;
  std::shared_ptr<backend::Event> event_;
};

// A queue of work that runs in order, and independently of every other stream. Calls return once
// the work is queued. A kernel's fault is reported once, by the next call that waits for, or asks
// about, any stream or event of the device.
class WAVEKILN_API Stream {
 public:
  Stream(std::shared_ptr<backend::Device> device, std::shared_ptr<backend::Stream> stream)
      : device_(std::move(device)), stream_(std::move(stream)) {}

  Result<> launch_with(const Kernel& kernel, const LaunchConfig& config,
                       std::span<const Argument> arguments) const;

  template <class... Args>
  Result<> launch(const Kernel& kernel, const LaunchConfig& config,
                  const Args&... arguments) const {
    return launch_with(kernel, config, std::array<Argument, sizeof...(Args)>{arguments...});
  }

  // Either address may be the host's or a buffer's. Host memory must outlive the copy.
  Result<> copy(void* to, const void* from, std::size_t size) const;
  // Repeats a pattern of 1, 2 or 4 bytes over the whole buffer.
  Result<> fill(const Buffer& buffer, std::span<const std::byte> pattern) const;
  // The function runs on another thread. It must not throw, or use the device or its handles.
  Result<> call(std::function<void()> function) const;

  Result<Event> record() const;
  Result<> wait(const Event& event) const;

  Result<bool> is_idle() const;
  Result<> synchronize() const;

 private:
  std::shared_ptr<backend::Device> device_;
  std::shared_ptr<backend::Stream> stream_;
};

class WAVEKILN_API Device {
 public:
  explicit Device(std::shared_ptr<backend::Device> device) : device_(std::move(device)) {}

  [[nodiscard]] DeviceInfo info() const;

  // Takes a code object or an offload bundle; on an NVIDIA card PTX, a cubin or a fatbin.
  // Diagnostics call it `name`.
  Result<Module> load(std::span<const std::byte> image,
                      std::string_view name = "the code object") const;

  Result<Buffer> allocate(std::size_t size, MemoryKind kind = MemoryKind::device) const;
  // Lets kernels reach the caller's own memory for as long as the buffer lives.
  Result<Buffer> map_host_memory(void* address, std::size_t size) const;

  Result<Buffer> upload(const PlainRange auto& values) const {
    Result<Buffer> buffer = allocate(std::span(values).size_bytes());
    if (!buffer) return buffer;
    if (auto done = buffer->write(values); !done) return done.error();
    return buffer;
  }

  [[nodiscard]] Stream default_stream() const;
  Result<Stream> create_stream() const;
  // Waits for every stream.
  Result<> synchronize() const;
  // Stops the kernels that are running or queued, which counts as a fault. Only the emulator can.
  Result<> cancel() const;

 private:
  std::shared_ptr<backend::Device> device_;
};

// Opens "emu:gfx906", "emu:gfx906:xnack+", "hip:0" or "cuda:0". Plain "emu" is an emulator that
// takes the target of the first code it loads.
WAVEKILN_API Result<Device> open_device(std::string_view id);

// The first card that accepts the image, else the emulator for the image's own target.
WAVEKILN_API Result<Device> open_device_for(std::span<const std::byte> image,
                                            std::string_view name = "the code object");

struct BackendReport {
  std::string name{};
  Result<std::vector<DeviceInfo>> devices;  // If none, why, and where the backend looked.
};

WAVEKILN_API std::vector<BackendReport> list_devices();

}  // namespace wavekiln
