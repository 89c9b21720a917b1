#include "api/hip/process.h"
#include <cstdio>
#include <cstdlib>
#include "api/hip/misses.h"
#include "api/hip/streams.h"
#include "formats/container/image_size.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/host.h"
#include "support/mapping.h"

namespace wavekiln::hip {
namespace {

thread_local int current_device = 0;

std::atomic<Process*> started = nullptr;

// As ROCm does when it unregisters the program's code. This runs twice: before the destructors of
// what the kernels may still use, and after those that launch more.
[[gnu::destructor]] void finish_work() {
  if (started == nullptr) return;
  for (const DeviceState& device : started.load()->devices) {
    const Result<> finished = device.device.synchronize();
    if (!finished && finished.error().rule != "forked")
      finish_call("the program ends; its next wait for the device", finished.error());
  }
}

// As ROCm 5 and 6 do.
[[noreturn]] void end_program(const Diagnostic& fault) {
  std::fflush(stdout);
  std::fprintf(stderr, "wavekiln: a kernel's fault ends the program\n%s\n",
               fault.to_string().c_str());
  std::abort();
}

FaultHandler fault_handler() {
  const std::string skips = environment("HIP_SKIP_ABORT_ON_GPU_ERROR");
  return skips == "true" || parse_number<int>(skips).value_or(0) != 0 ? nullptr : end_program;
}

Result<Process*> open_process() {
  const std::string list = environment("WAVEKILN_DEVICE");
  std::vector<Emulator> devices;
  for (const std::string_view id : split(list, ',')) {
    if (!id.empty() && id != "emu" && !id.starts_with("emu:")) {
      return Diagnostic{
          Status::no_device, "no-device",
          cat("WAVEKILN_DEVICE is ", quote(list), ", but this library is the emulator"),
          "start the program with `wavekiln run --device emu:gfx906 -- PROGRAM`"};
    }
    const Result<Emulator> device =
        Emulator::open(id.size() > 4 ? id.substr(4) : "", fault_handler());
    if (!device)
      return Diagnostic{Status::no_device, "no-device", device.error().message, device.error().fix};
    devices.push_back(device.value());
  }
  std::atexit(finish_work);
  std::atexit([] { misses().explain_all(); });
  return started = new Process(devices);
}

}  // namespace

Result<Process*> this_process() {
  static const auto& opened = *new Result(open_process());
  return opened;
}

bool ModuleState::has_kernel(const std::string& name) {
  const std::scoped_lock lock(mutex);
  if (kernel_names.empty()) {
    const std::vector<std::string> names = module.kernel_names();
    kernel_names.insert(names.begin(), names.end());
  }
  return kernel_names.contains(name);
}

Process::Process(const std::vector<Emulator>& opened) : allocations(opened) {
  for (const Emulator& emulator : opened) devices.emplace_back(devices.size(), emulator.device());
}

DeviceState& Process::current() { return devices[current_device]; }
void Process::make_current(const DeviceState& device) { current_device = device.number; }

Result<DeviceState*> Process::numbered(int number) {
  if (number >= 0 && number < std::ssize(devices)) return &devices[number];
  return Diagnostic{Status::no_device, "unknown-device",
                    cat("there is no device ", number, ": the program has ", devices.size()),
                    "give `wavekiln run` one --device for each"};
}

Result<Module> Process::load_module(DeviceState& device, const void* image, std::string_view name) {
  // Stops short where a damaged header points outside the process's memory.
  const ByteView readable(static_cast<const std::byte*>(image),
                          accessible_bytes(image, SIZE_MAX, /*for_writing=*/false));
  return add_module(device, first_image_in(readable), name);
}

Result<Module> Process::add_module(DeviceState& device, ByteView image, std::string_view name) {
  return modules.add(
      std::make_shared<ModuleState>(TRY(device.device.load(image, name)), device.number));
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
  Function function = functions.add(std::make_shared<FunctionState>(
      FunctionState{TRY(state->module.kernel(name)), state->device}));
  state->functions.emplace(name, function);
  return function;
}

Result<Buffer> Process::find_variable(Module handle, std::string_view name) {
  const auto state = TRY(modules.find(handle));
  Buffer buffer = TRY(state->module.variable(name));
  const std::scoped_lock lock(state->mutex);
  if (!allocations.holding(buffer.address())) {
    allocations.add({buffer, Allocation::Kind::variable, state->device});
    state->variables.push_back(buffer.address());
  }
  return buffer;
}

Result<> Process::reset(DeviceState& device) {
  Result<> finished = device.device.synchronize();
  const auto is_its = [&](const auto& object) { return object.device == device.number; };
  streams.remove_if([&](const StreamState& stream) { return stream.device == &device; });
  events.remove_if(is_its);
  functions.remove_if(is_its);
  modules.remove_if(is_its);
  allocations.remove_all_of(device.number);
  for (const DeviceState& peer : devices)
    allocations.set_peer_access(device.number, peer.number, false);
  return finished;
}

}  // namespace wavekiln::hip
