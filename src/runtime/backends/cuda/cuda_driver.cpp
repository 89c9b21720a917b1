#include "runtime/backends/cuda/cuda_driver.h"

#include <dlfcn.h>

#include <algorithm>

#include "support/host.h"
#include "support/text.h"

namespace wavekiln::cuda {
namespace {

struct Meaning {
  Code code;
  Status status;
  const char* rule;
  const char* fix;
};

constexpr const char* after_fault =
    "find the cause with compute-sanitizer; this process can use the card no more";

constexpr Meaning meanings[] = {
    {invalid_value, Status::invalid_argument, "cuda-error",
     "check the addresses and sizes; a grid has at most 65,535 blocks along y and z"},
    {2, Status::out_of_memory, "out-of-memory", "check the size, or free other buffers first"},
    {200, Status::invalid_image, "not-a-code-object",
     "build it again, with a toolkit no newer than the driver"},
    {209, Status::no_code_for_device, "target-mismatch", "build it for this device's architecture"},
    {218, Status::compile_failed, "ptx-refused", "correct what the driver lists above"},
    {222, Status::compile_failed, "ptx-refused", "update the driver, or load a cubin"},
    {700, Status::illegal_address, "illegal-address", after_fault},
    {701, Status::invalid_launch, "resource-limit", "use smaller blocks"},
    {710, Status::kernel_fault, "trap", after_fault},
    {712, Status::invalid_argument, "already-mapped", "map each byte only once"},
    {714, Status::kernel_fault, "illegal-address", after_fault},
    {715, Status::kernel_fault, "illegal-instruction", after_fault},
    {716, Status::illegal_address, "illegal-address", after_fault},
    {717, Status::illegal_address, "illegal-address", after_fault},
    {718, Status::illegal_address, "illegal-address", after_fault},
    {719, Status::kernel_fault, "trap", after_fault},
    {720, Status::invalid_launch, "cooperative-too-large",
     "use fewer blocks, and loop in the kernel"},
};

// Gives the name of a function that is missing, or null.
const char* bind(void* library, Driver& it) {
  const char* missing = nullptr;
  const auto bind_one = [&](auto& call) {
    call.raw = reinterpret_cast<decltype(call.raw)>(dlsym(library, call.name));
    if (call.raw == nullptr) missing = call.name;
  };
  [&](auto&... calls) { (bind_one(calls), ...); }(
      it.init, it.get_error_name, it.device_count, it.device_name, it.device_memory,
      it.device_attribute, it.retain_context, it.get_context, it.set_context, it.synchronize,
      it.set_limit, it.allocate, it.free, it.host_allocate, it.host_free, it.host_register,
      it.host_unregister, it.host_device_pointer, it.copy, it.fill8, it.fill16, it.fill32,
      it.module_load, it.module_unload, it.get_function, it.get_global, it.function_attribute,
      it.set_function_attribute, it.launch, it.launch_cooperative, it.stream_create,
      it.stream_destroy, it.stream_query, it.stream_synchronize, it.stream_wait_event,
      it.launch_host_function, it.event_create, it.event_destroy, it.event_record, it.event_query,
      it.event_synchronize, it.event_elapsed_time);
  return missing;
}

Result<const Driver*> search() {
  const std::string chosen = environment("WAVEKILN_CUDA_LIBRARY");
  const std::string path = chosen.empty() ? "libcuda.so.1" : chosen;
  Diagnostic error{Status::no_device, "no-device", "no device: NVIDIA's driver was not found",
                   "install it, or use the emulator with --device emu:gfx906"};
  void* library = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (library == nullptr) {
    error.detail = cat("tried ", dlerror());
    return error;
  }
  Driver driver;
  const char* missing = bind(library, driver);
  if (missing == nullptr) return new Driver(driver);
  error.detail = cat("tried ", path, ": it has no ", missing);
  return error;
}

}  // namespace

Diagnostic call_failed(const char* function, Code code) {
  const char* name = nullptr;
  open_driver().value()->get_error_name.raw(code, &name);
  const auto* known = std::ranges::find(meanings, code, &Meaning::code);
  const Meaning meaning = known != std::end(meanings)
                              ? *known
                              : Meaning{code, Status::system_error, "cuda-error",
                                        "see that code in the CUDA driver's manual"};
  return {meaning.status, meaning.rule,
          cat(function, " returned ", code, " (", name != nullptr ? name : "unknown", ')'),
          meaning.fix};
}

Result<const Driver*> open_driver() {
  static const auto& driver = *new Result(search());
  return driver;
}

}  // namespace wavekiln::cuda
