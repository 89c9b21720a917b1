#include "api/hsa/runtime.h"

namespace wavekiln::hsa {
namespace {

std::atomic<Runtime*> instance = nullptr;

Result<std::unique_ptr<Gpu>> open_gpu(const VisibleDevice& identity) {
  const DeviceModel model = identity.model_or_default();
  const Emulator emulator = TRY(Emulator::open(model.to_string()));
  EmuDevice& device = emulator.backend();
  return std::make_unique<Gpu>(identity, model, emulator,
                               cat(amdgpu_triple, "--", model.target.to_string()),
                               std::array{device.add_stream(), device.add_stream()});
}

Result<Runtime*> open_runtime() {
  std::deque<Agent> agents(1);
  for (const VisibleDevice& device : TRY(visible_devices()))
    agents.emplace_back(agents.size(), TRY(open_gpu(device)));
  if (agents.size() == 1) {
    return Diagnostic{Status::no_device, "no-device", "ROCR_VISIBLE_DEVICES hides every device",
                      "unset it, or count the devices of `wavekiln run` from 0"};
  }
  return instance = new Runtime(std::move(agents));
}

}  // namespace

Diagnostic unknown_handle(std::string_view noun, const void* handle) {
  return {Status::invalid_argument, cat("unknown-", noun),
          cat(hex(emu::address_of(handle)), " is not a live ", noun),
          "pass a handle that HSA gave, and that has not been destroyed"};
}

Result<Runtime*> Runtime::start() {
  static const auto& opened = *new Result(open_runtime());
  if (opened &&
      opened.value()->first_gpu().gpu->emulator.backend().opened_at_depth != fork_depth()) {
    return Diagnostic{Status::no_device, "forked",
                      "HSA was started by the process that this one was forked from",
                      "start it after the fork, or start the child in another way"};
  }
  return opened;
}

Runtime* Runtime::started() { return instance; }

Runtime::Runtime(std::deque<Agent> all)
    : agents(std::move(all)),
      signals(first_gpu().gpu->memory()),
      memory(first_gpu().gpu->memory()) {
  using enum Pool::Flag;
  for (Agent& each : agents) {
    if (!each.gpu) {
      each.pools = {
          {&each, fine_grained}, {&each, fine_grained | for_arguments}, {&each, coarse_grained}};
      continue;
    }
    each.pools = {{&each, coarse_grained},
                  {&each, fine_grained},
                  {&each, 0},
                  {&each, fine_grained | extended_scope}};
    // The runtime above serves printf and malloc, on a thread that waits for a signal.
    each.gpu->machine().on_interrupt = [this] {
      signals.announce(nullptr);
      return false;
    };
  }
}

Result<Agent*> Runtime::agent(const Agent* handle) {
  for (Agent& each : agents) {
    if (&each == handle) return &each;
  }
  return unknown_handle("agent", handle);
}

Result<Gpu*> Runtime::gpu(const Agent* handle) {
  if (Gpu* found = TRY(agent(handle))->gpu.get()) return found;
  return Diagnostic{Status::invalid_argument, "unknown-agent", "the agent is the host",
                    "pass one whose device type is HSA_DEVICE_TYPE_GPU"};
}

Result<const Pool*> Runtime::pool(const Pool* handle) {
  for (const Agent& each : agents) {
    if (std::ranges::any_of(each.pools, [&](const Pool& it) { return &it == handle; }))
      return handle;
  }
  return unknown_handle("pool", handle);
}

Result<> Runtime::run_on_engine(Agent& near, unsigned engine, std::span<const Signal* const> after,
                                Signal* done, std::function<void()> work) {
  const Gpu& owner = *(near.gpu ? near : first_gpu()).gpu;
  return owner.copy_engines[engine]->call(
      [this, done, awaited = std::vector(after.begin(), after.end()), work = std::move(work)] {
        for (const Signal* signal : awaited) signals.wait_for({signal});
        const u64 start = timestamp();
        work();
        signals.complete(done, start);
      });
}

void Runtime::add_fault_handler(FaultHandler handler) {
  const std::scoped_lock lock(mutex_);
  fault_handlers_.push_back(std::move(handler));
}

bool Runtime::report_memory_fault(const Agent& agent) {
  const std::scoped_lock lock(mutex_);
  return std::ranges::count_if(fault_handlers_, [&](const FaultHandler& handler) {
           return handler({.agent = &agent}) == Code::success;
         }) != 0;
}

}  // namespace wavekiln::hsa
