#include "shims/hip/process.h"

#include <cstdlib>

#include "backends/emu/emu_backend.h"
#include "container/image_size.h"
#include "support/host.h"
#include "support/mapping.h"

namespace wavekiln::hip {
namespace {

// A program that never waits for its kernel would otherwise never hear of its fault.
void report_unheard_fault() {
  if (const auto idle = this_process().value()->device.default_stream().is_idle(); !idle) {
    finish_call("the program ends; its next wait for the device", idle.error());
  }
}

Result<Process*> open_process() {
  const std::string id = environment("WAVEKILN_DEVICE");
  if (!id.empty() && id != "emu" && !id.starts_with("emu:")) {
    return Diagnostic{Status::no_device, "no-device",
                      cat("WAVEKILN_DEVICE is ", quote(id), ", but this library is the emulator"),
                      "start the program with `wavekiln run --device emu:gfx906 -- PROGRAM`"};
  }
  const Result<Device> device = open_emulator(id.size() > 4 ? id.substr(4) : "");
  if (!device)
    return Diagnostic{Status::no_device, "no-device", device.error().message, device.error().fix};
  std::atexit(report_unheard_fault);
  return new Process(device.value());
}

// Stops short where a damaged header points outside the process's memory.
ByteView measure(const void* image) {
  const std::size_t readable = accessible_bytes(image, SIZE_MAX, /*for_writing=*/false);
  ByteView known(static_cast<const std::byte*>(image), 0);
  while (true) {
    const std::size_t size = std::min<std::uint64_t>(image_size_so_far(known), readable);
    if (size <= known.size()) return known;
    known = {known.data(), size};
  }
}

}  // namespace

Result<Process*> this_process() {
  static const auto& opened = *new Result(open_process());
  return opened;
}

Result<Module> Process::load_module(const void* image, std::string_view name) {
  return add_module(measure(image), name);
}

Result<Module> Process::add_module(ByteView image, std::string_view name) {
  return modules.add(std::make_shared<ModuleState>(TRY(device.load(image, name))));
}

Result<> Process::unload_module(Module handle) {
  const auto state = TRY(modules.take(handle));
  const std::scoped_lock lock(state->mutex);
  for (const auto& [name, function] : state->functions) TRY(functions.take(function));
  for (const void* variable : state->variables) allocations.remove(variable);
  return {};
}

Result<Function> Process::find_function(Module handle, std::string_view name) {
  const auto state = TRY(modules.find(handle));
  const std::scoped_lock lock(state->mutex);
  if (const auto found = state->functions.find(name); found != state->functions.end())
    return found->second;
  Function function = functions.add(std::make_shared<Kernel>(TRY(state->module.kernel(name))));
  state->functions.emplace(name, function);
  return function;
}

Result<Buffer> Process::find_variable(Module handle, std::string_view name) {
  const auto state = TRY(modules.find(handle));
  Buffer buffer = TRY(state->module.variable(name));
  const std::scoped_lock lock(state->mutex);
  if (!allocations.holding(buffer.address())) {
    allocations.add({buffer, Allocation::Kind::variable});
    state->variables.push_back(buffer.address());
  }
  return buffer;
}

void Process::reset() {
  streams.take_all();
  events.take_all();
  functions.take_all();
  modules.take_all();
  allocations.clear();
}

}  // namespace wavekiln::hip
