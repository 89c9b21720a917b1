// The public handles: they check what all backends must refuse, tie lifetimes together, and pass
// the call on.
#include "runtime/core/argument_types.h"
#include "runtime/core/backend.h"
#include "runtime/core/launch_checks.h"
#include "support/text.h"
#include "support/try.h"

namespace wavekiln {
namespace {

Diagnostic bad_argument(std::string rule, std::string message, std::string fix) {
  return {Status::invalid_argument, std::move(rule), std::move(message), std::move(fix)};
}

Result<> check_range(std::size_t offset, std::size_t size, std::size_t buffer_size) {
  if (fits(offset, size, buffer_size)) return {};
  return bad_argument("out-of-range",
                      cat(count_of(size, "byte"), " at offset ", offset,
                          " do not fit in a buffer of ", buffer_size),
                      "use a smaller range or a larger buffer");
}

Result<> check_usable(const backend::Device& device) {
  if (device.opened_at_depth == fork_depth()) return {};
  return Diagnostic{Status::no_device, "forked",
                    "the device was opened by the process that this one was forked from",
                    "open a device after the fork, or start the child in another way"};
}

Result<> check_same_device(const backend::Resource& resource, const backend::Device& device) {
  if (resource.device.get() == &device) return check_usable(device);
  return bad_argument("wrong-device", "a kernel, buffer or event was used with another device",
                      "make it from the same Device object as the stream");
}

template <class T>
std::shared_ptr<T> owned_by(const std::shared_ptr<backend::Device>& device,
                            std::shared_ptr<T> resource) {
  resource->device = device;
  return backend::left_alone_after_fork(std::move(resource));
}

// Memory that belongs to a module.
struct Variable : backend::Memory {
  std::shared_ptr<backend::Module> module;
};

Result<> copy_now(const std::shared_ptr<backend::Device>& device, void* to, const void* from,
                  std::size_t size) {
  const Stream stream = Device(device).default_stream();
  TRY(stream.copy(to, from, size));
  return stream.synchronize();
}

}  // namespace

Result<> backend::Device::cancel() {
  return Diagnostic{Status::not_supported, "unsupported-call",
                    cat(info().id, " cannot stop a kernel"), "wait for it, or end the process"};
}

Buffer::Buffer(std::shared_ptr<backend::Memory> memory)
    : memory_(std::move(memory)), address_(memory_->address), size_(memory_->size) {}

Result<Buffer> Buffer::slice(std::size_t offset, std::size_t size) const {
  TRY(check_range(offset, size, size_));
  Buffer part = *this;
  part.address_ = static_cast<std::byte*>(address_) + offset;
  part.size_ = size;
  return part;
}

Result<> Buffer::write_bytes(ByteView from) const {
  TRY(check_range(0, from.size(), size_));
  return copy_now(memory_->device, address_, from.data(), from.size());
}

Result<> Buffer::read_bytes(std::span<std::byte> into) const {
  TRY(check_range(0, into.size(), size_));
  return copy_now(memory_->device, into.data(), address_, into.size());
}

const KernelInfo& Kernel::info() const { return kernel_->info; }

Result<> Kernel::check_types(std::span<const std::string> types) const {
  return check_argument_types(info(), types);
}

Result<> Kernel::launch_with(const LaunchConfig& config,
                             std::span<const Argument> arguments) const {
  const Stream stream = Device(kernel_->device).default_stream();
  TRY(stream.launch_with(*this, config, arguments));
  return stream.synchronize();
}

std::vector<std::string> Module::kernel_names() const { return module_->kernel_names(); }

std::vector<std::string> Module::variable_names() const { return module_->variable_names(); }

Result<Kernel> Module::kernel(std::string_view name) const {
  auto kernel = owned_by(module_->device, TRY(module_->kernel(name)));
  kernel->module = module_;
  return Kernel(std::move(kernel));
}

Result<Buffer> Module::variable(std::string_view name) const {
  const std::span<std::byte> bytes = TRY(module_->variable(name));
  auto variable = owned_by(module_->device, std::make_shared<Variable>());
  variable->address = bytes.data();
  variable->size = bytes.size();
  variable->module = module_;
  return Buffer(std::move(variable));
}

Result<bool> Event::is_reached() const {
  TRY(check_usable(*event_->device));
  return event_->is_reached();
}

Result<> Event::synchronize() const {
  TRY(check_usable(*event_->device));
  return event_->synchronize();
}

Result<std::chrono::duration<double>> Event::since(const Event& start) const {
  TRY(check_same_device(*start.event_, *event_->device));
  TRY(start.synchronize());
  TRY(synchronize());
  return event_->since(*start.event_);
}

Result<> Stream::launch_with(const Kernel& kernel, const LaunchConfig& config,
                             std::span<const Argument> arguments) const {
  Result<> queued = check_same_device(*kernel.kernel_, *device_);
  if (queued) queued = check_launch(device_->info(), kernel.info(), config, arguments);
  if (queued) queued = stream_->launch(*kernel.kernel_, config, arguments);
  if (!queued) device_->note_refusal(queued.error());
  return queued;
}

Result<> Stream::copy(void* to, const void* from, std::size_t size) const {
  TRY(check_usable(*device_));
  if (size == 0) return {};
  if (to == nullptr || from == nullptr) {
    return bad_argument("bad-address", "a copy was given a null pointer", "check both addresses");
  }
  return stream_->copy(to, from, size);
}

Result<> Stream::fill(const Buffer& buffer, ByteView pattern) const {
  TRY(check_same_device(*buffer.memory_, *device_));
  const std::size_t unit = pattern.size();
  if ((unit != 1 && unit != 2 && unit != 4) || buffer.size() % unit != 0) {
    return bad_argument(
        "bad-pattern",
        cat("a pattern of ", count_of(unit, "byte"), " cannot fill a buffer of ", buffer.size()),
        "use 1, 2 or 4 bytes that divide the buffer's size");
  }
  return buffer.size() == 0 ? Result<>() : stream_->fill(buffer.address(), buffer.size(), pattern);
}

Result<> Stream::call(std::function<void()> function) const {
  TRY(check_usable(*device_));
  return stream_->call(std::move(function));
}

Result<Event> Stream::record() const {
  TRY(check_usable(*device_));
  return Event(owned_by(device_, TRY(stream_->record())));
}

Result<> Stream::wait(const Event& event) const {
  TRY(check_same_device(*event.event_, *device_));
  return stream_->wait(*event.event_);
}

Result<bool> Stream::is_idle() const {
  TRY(check_usable(*device_));
  return stream_->is_idle();
}

Result<> Stream::synchronize() const {
  TRY(check_usable(*device_));
  return stream_->synchronize();
}

DeviceInfo Device::info() const { return device_->info(); }

Result<Module> Device::load(ByteView image, std::string_view name) const {
  TRY(check_usable(*device_));
  return Module(owned_by(device_, TRY(device_->load(image, name))));
}

Result<Buffer> Device::allocate(std::size_t size, MemoryKind kind) const {
  TRY(check_usable(*device_));
  auto memory =
      size == 0 ? std::make_shared<backend::Memory>() : TRY(device_->allocate(size, kind));
  return Buffer(owned_by(device_, std::move(memory)));
}

Result<Buffer> Device::map_host_memory(void* address, std::size_t size) const {
  TRY(check_usable(*device_));
  if (address == nullptr || size == 0) {
    return bad_argument("bad-address", "there is no memory to map", "give an address and a size");
  }
  return Buffer(owned_by(device_, TRY(device_->map_host_memory(address, size))));
}

Stream Device::default_stream() const { return {device_, {device_, &device_->default_stream()}}; }

Result<Stream> Device::create_stream() const {
  TRY(check_usable(*device_));
  return Stream(device_, backend::left_alone_after_fork(TRY(device_->create_stream())));
}

Result<> Device::synchronize() const {
  TRY(check_usable(*device_));
  return device_->synchronize();
}

Result<> Device::cancel() const {
  TRY(check_usable(*device_));
  return device_->cancel();
}

}  // namespace wavekiln
