#include "api/hip/process.h"
#include <cstdio>
#include <cstdlib>
#include "api/hip/graph_memory.h"
#include "api/hip/misses.h"
#include "api/hip/release.h"
#include "api/hip/streams.h"
#include "api/hip/textures.h"
#include "formats/container/image_size.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/host.h"
#include "support/mapping.h"

namespace wavekiln::hip {
namespace {

thread_local int current_device = 0;

std::atomic<Process*> started = nullptr;
std::atomic<bool> is_exiting = false;

// As ROCm does when it unregisters the program's code. This runs twice: before the destructors of
// what the kernels may still use, and after those that launch more.
[[gnu::destructor]] void finish_work() {
  is_exiting = true;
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

bool is_on(const char* variable) {
  const std::string value = environment(variable);
  return value == "true" || parse_number<int>(value).value_or(0) != 0;
}

FaultHandler fault_handler() {
  return release() >= 7 || is_on("HIP_SKIP_ABORT_ON_GPU_ERROR") ? nullptr : end_program;
}

Result<std::vector<VisibleDevice>> devices_for_hip() {
  const char* variable =
      environment("HIP_VISIBLE_DEVICES").empty() ? "CUDA_VISIBLE_DEVICES" : "HIP_VISIBLE_DEVICES";
  std::vector<VisibleDevice> devices = chosen_by(variable, TRY(visible_devices()));
  if (!devices.empty()) return devices;
  return Diagnostic{
      Status::no_device, "no-device",
      cat(environment(variable).empty() ? "ROCR_VISIBLE_DEVICES" : variable, " hides every device"),
      "unset it, or count the devices of `wavekiln run` from 0"};
}

Diagnostic as_no_device(const Diagnostic& reason) {
  return {Status::no_device, "no-device", reason.message, reason.fix};
}

Result<Process*> open_process() {
  const Result<std::vector<VisibleDevice>> visible = devices_for_hip();
  if (!visible) return as_no_device(visible.error());
  std::vector<Emulator> devices;
  for (const auto& [model, slot] : visible.value()) {
    const Result<Emulator> device =
        Emulator::open(model ? model->to_string() : "", fault_handler());
    if (!device) return as_no_device(device.error());
    // The last of its major version.
    device->load_as({static_cast<unsigned>(release()), release() == 5 ? 7U : 4U});
    devices.push_back(device.value());
  }
  std::atexit(finish_work);
  std::atexit([] { misses().explain_all(); });
  return started = new Process(devices, visible.value());
}

}  // namespace

Result<Process*> this_process() {
  static const auto& opened = *new Result(open_process());
  return opened;
}

Process* running_process() { return is_exiting ? nullptr : started.load(); }

std::uint64_t next_stream_serial() {
  static std::atomic<std::uint64_t> last = 0;
  return ++last;
}

DeviceState::DeviceState(int ordinal, Emulator opened, VisibleDevice known_as)
    : number(ordinal),
      emulator(std::move(opened)),
      identity(known_as),
      null_stream(std::make_shared<StreamState>(StreamState{device.default_stream(), this})),
      // ROCm 5.2 has no call to raise it, and its compiler reserves this much for a call.
      stack_bytes(release() < 6 ? 16 << 10 : 1 << 10),
      graph_memory(std::make_shared<GraphMemoryUse>()) {}

bool ModuleState::has_kernel(const std::string& name) {
  const std::scoped_lock lock(mutex);
  if (kernel_names.empty()) {
    const std::vector<std::string> names = module.kernel_names();
    kernel_names.insert(names.begin(), names.end());
  }
  return kernel_names.contains(name);
}

Process::Process(const std::vector<Emulator>& opened, std::span<const VisibleDevice> identities)
    : waits_for_kernels(is_on("HIP_LAUNCH_BLOCKING") || is_on("AMD_SERIALIZE_KERNEL")),
      waits_for_copies(is_on("HIP_LAUNCH_BLOCKING") || is_on("AMD_SERIALIZE_COPY")),
      allocations(opened) {
  for (const Emulator& emulator : opened) {
    DeviceState& device =
        devices.emplace_back(devices.size(), emulator, identities[devices.size()]);
    device.pool = device.default_pool =
        pools.add(std::make_shared<MemoryPool>(device, PoolProperties()));
  }
}

void Process::drain() const {
  for (const DeviceState& device : devices) device.emulator.drain();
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

// The compiler makes `x` a pointer, and puts its first value in `x.managed`.
Result<> Process::allocate_managed_variables(Module handle) {
  constexpr std::string_view suffix = ".managed";
  const auto state = TRY(modules.find(handle));
  for (const std::string& symbol : state->module.variable_names()) {
    if (!symbol.ends_with(suffix)) continue;
    const std::string name = symbol.substr(0, symbol.size() - suffix.size());
    const Buffer initial = TRY(state->module.variable(symbol));
    const Buffer buffer =
        TRY(devices[state->device].device.allocate(initial.size(), MemoryKind::host));
    excuse_from_leak_check(buffer);
    std::memcpy(buffer.address(), initial.address(), initial.size());
    store(TRY(TRY(state->module.variable(name)).slice(0, sizeof(void*))).address(),
          buffer.address());
    allocations.add({buffer, Allocation::Kind::managed_variable, state->device});
    state->variables.push_back(buffer.address());
    state->managed.emplace(name, buffer);
  }
  return {};
}

Result<> Process::unload_module(Module handle) {
  const auto state = TRY(modules.take(handle));
  const std::scoped_lock lock(state->mutex);
  for (const auto& [name, function] : state->functions) TRY(functions.take(function));
  for (const void* variable : state->variables) allocations.remove(variable);
  texture_references.remove_if(
      [&](const TextureReferenceState& it) { return it.module == handle; });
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
  if (const auto managed = state->managed.find(name); managed != state->managed.end())
    return managed->second;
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

  streams.remove_if([&](const StreamState& stream) { return stream.device == &device; });
  pools.remove_if([&](const MemoryPool& pool) { return &pool.device == &device; });
  device.pool = device.default_pool =
      pools.add(std::make_shared<MemoryPool>(device, PoolProperties()));
  device.flags = 1;
  const auto is_there = [&](const auto& it) { return it.device == device.number; };
  textures.remove_if(is_there);
  arrays.remove_if(is_there);
  mipmapped_arrays.remove_if(is_there);
  allocations.remove_all_of(device.number);
  for (const DeviceState& peer : devices)
    allocations.set_peer_access(device.number, peer.number, false);
  return finished;
}

}  // namespace wavekiln::hip
