#include "runtime/backends/hip/hip_library.h"

#include <dlfcn.h>
#include <link.h>

#include <vector>

#include "runtime/hip_abi/status.h"
#include "support/host.h"
#include "support/text.h"

namespace wavekiln::hip {
namespace {

std::vector<std::string> candidates() {
  if (std::string chosen = environment("WAVEKILN_HIP_LIBRARY"); !chosen.empty()) return {chosen};
  std::vector<std::string> paths;
  if (const std::string root = environment("ROCM_PATH"); !root.empty()) {
    paths.push_back(root + "/lib/libamdhip64.so");
  }
  paths.insert(paths.end(), {"libamdhip64.so.7", "libamdhip64.so.6", "libamdhip64.so.5",
                             "/opt/rocm/lib/libamdhip64.so"});
  return paths;
}

// Gives the name of a function that is missing, or null.
const char* bind(void* handle, Library& it) {
  const char* missing = nullptr;
  const auto bind_one = [&](auto& call) {
    call.raw = reinterpret_cast<decltype(call.raw)>(dlsym(handle, call.name));
    if (call.raw == nullptr) missing = call.name;
  };
  bind_one(it.device_set_limit);
  bind_one(it.module_launch_cooperative);
  bind_one(it.ext_module_launch_kernel);
  missing = nullptr;
  [&](auto&... calls) { (bind_one(calls), ...); }(
      it.get_device_count, it.get_device_properties, it.get_device, it.set_device,
      it.device_synchronize, it.malloc, it.free, it.host_malloc, it.host_free, it.host_register,
      it.host_unregister, it.host_get_device_pointer, it.memcpy_async, it.memset8_async,
      it.memset16_async, it.memset32_async, it.module_load_data, it.module_unload,
      it.module_get_function, it.module_get_global, it.module_launch_kernel, it.stream_create,
      it.stream_destroy, it.stream_query, it.stream_synchronize, it.stream_wait_event,
      it.stream_add_callback, it.event_create, it.event_destroy, it.event_record, it.event_query,
      it.event_synchronize, it.event_elapsed_time);
  return missing;
}

Result<const Library*> search() {
  std::string tried;
  for (const std::string& path : candidates()) {
    void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_LOCAL);
    if (handle == nullptr) {
      tried += cat("tried ", dlerror(), '\n');
      continue;
    }
    link_map* loaded = nullptr;
    dlinfo(handle, RTLD_DI_LINKMAP, static_cast<void*>(&loaded));
    Library library{.path = loaded->l_name};
    const char* missing = bind(handle, library);
    if (missing == nullptr) return new Library(std::move(library));
    tried += cat("tried ", library.path, ": it has no ", missing, '\n');
  }
  return Diagnostic{
      Status::no_device, "no-device", "no device: the HIP runtime library was not found",
      "install ROCm and set ROCM_PATH, or use the emulator with --device emu:gfx906", tried};
}

}  // namespace

Diagnostic call_failed(const char* function, Error error) {
  return {status_for(error), "hip-error",
          cat(function, " returned ", static_cast<int>(error), " (", name_of(error), ')'),
          "run the same work on the emulator, which explains its faults"};
}

Diagnostic call_missing(const char* function) {
  return {Status::not_supported, "unsupported-call", cat("the installed HIP has no ", function),
          "install ROCm 5.5 or later"};
}

Result<const Library*> open_library() {
  static const auto& library = *new Result(search());
  return library;
}

}  // namespace wavekiln::hip
