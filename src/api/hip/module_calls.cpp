// Loading code, and looking things up in it.
#include "api/hip/misses.h"
#include "api/hip/process.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/file.h"

namespace wavekiln::hip {
namespace {

Reply give_loaded(Process& process, Module* out, Module module) {
  if (const Result<> allocated = process.allocate_managed_variables(module); !allocated) {
    TRY(process.unload_module(module));
    return allocated;
  }
  return give(out, module);
}

Reply load_data(Process& process, Module* module, const void* image) {
  if (module == nullptr || image == nullptr) return hipErrorInvalidValue;
  return give_loaded(process, module,
                     TRY(process.load_module(process.current(), image, "the module")));
}

bool is_name(const char* name) { return name != nullptr && *name != '\0'; }

// Any file that loads ends the search for one.
constexpr const char* any_file = "";

Reply missed(const char* function, std::string sought, const Diagnostic& reason) {
  return misses().note({function, Reply(reason).code, std::move(sought), [=] { return reason; }});
}

Diagnostic why_no_kernel(const std::weak_ptr<ModuleState>& asked, const std::string& name) {
  if (const auto state = asked.lock()) {
    if (const Result<Kernel> kernel = state->module.kernel(name); !kernel) return kernel.error();
  }
  return {Status::not_found, "kernel-not-found",
          cat("the module had no kernel named ", quote(name)),
          "list its kernels with `wavekiln inspect`"};
}

}  // namespace

HIP_API Error hipModuleLoad(Module* module, const char* path) {
  return device_call([&](Process& process) -> Reply {
    if (module == nullptr || path == nullptr) return hipErrorInvalidValue;
    note_kernels_exist();
    const Result<std::string> image = read_file(path);
    if (!image) return missed("hipModuleLoad", any_file, image.error());
    misses().note_found(any_file);
    return give_loaded(
        process, module,
        TRY(process.add_module(process.current(), as_bytes(image.value()), quote(path))));
  });
}

HIP_API Error hipModuleLoadData(Module* module, const void* image) {
  return device_call([&](Process& process) { return load_data(process, module, image); });
}

HIP_API Error hipModuleLoadFatBinary(Module* module, const void* image) {
  return device_call([&](Process& process) { return load_data(process, module, image); });
}

HIP_API Error hipModuleGetFunctionCount(unsigned* count, Module module) {
  return device_call([&](Process& process) -> Reply {
    return give(count, TRY(process.modules.find(module))->module.kernel_names().size());
  });
}

// The options are for NVIDIA's JIT compiler. ROCm ignores them too.
HIP_API Error hipModuleLoadDataEx(Module* module, const void* image, unsigned /*option_count*/,
                                  void* /*options*/, void** /*values*/) {
  return device_call([&](Process& process) { return load_data(process, module, image); });
}

HIP_API Error hipModuleUnload(Module module) {
  return device_call([&](Process& process) {
    Reply reply = process.unload_module(module);
    if (reply.code == hipErrorInvalidHandle && module != nullptr) reply.code = hipErrorNotFound;
    return reply;
  });
}

HIP_API Error hipModuleGetFunction(Function* function, Module module, const char* name) {
  return device_call([&](Process& process) -> Reply {
    if (function == nullptr || !is_name(name)) return hipErrorInvalidValue;
    const auto state = TRY(process.modules.find(module));
    if (!state->has_kernel(name)) {
      return misses().note(
          {"hipModuleGetFunction", hipErrorNotFound, name,
           std::bind_front(why_no_kernel, std::weak_ptr(state), std::string(name))});
    }
    misses().note_found(name);
    return give(function, TRY(process.find_function(module, name)));
  });
}

HIP_API Error hipModuleGetGlobal(void** address, std::size_t* size, Module module,
                                 const char* name) {
  return device_call([&](Process& process) -> Reply {
    if ((address == nullptr && size == nullptr) || !is_name(name)) return hipErrorInvalidValue;
    const Result<Buffer> found = process.find_variable(module, name);
    if (!found && found.error().status == Status::not_found)
      return missed("hipModuleGetGlobal", name, found.error());
    const Buffer variable = TRY(found);
    misses().note_found(name);
    if (address != nullptr) *address = variable.address();
    if (size != nullptr) *size = variable.size();
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
