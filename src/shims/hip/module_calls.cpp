// Loading code, and looking things up in it.
#include "shims/hip/process.h"
#include "support/file.h"

namespace wavekiln::hip {
namespace {

Reply load_data(Process& process, Module* module, const void* image) {
  if (module == nullptr || image == nullptr) return hipErrorInvalidValue;
  return give(module, TRY(process.load_module(process.current(), image, "the module")));
}

bool is_name(const char* name) { return name != nullptr && *name != '\0'; }

}  // namespace

HIP_API Error hipModuleLoad(Module* module, const char* path) {
  return device_call([&](Process& process) -> Reply {
    if (module == nullptr || path == nullptr) return hipErrorInvalidValue;
    const std::string image = TRY(read_file(path));
    return give(module, TRY(process.add_module(process.current(), as_bytes(image), quote(path))));
  });
}

HIP_API Error hipModuleLoadData(Module* module, const void* image) {
  return device_call([&](Process& process) { return load_data(process, module, image); });
}

// The options are for NVIDIA's JIT compiler. ROCm ignores them too.
HIP_API Error hipModuleLoadDataEx(Module* module, const void* image, unsigned /*option_count*/,
                                  void* /*options*/, void** /*values*/) {
  return device_call([&](Process& process) { return load_data(process, module, image); });
}

HIP_API Error hipModuleUnload(Module module) {
  return device_call([&](Process& process) { return process.unload_module(module); });
}

HIP_API Error hipModuleGetFunction(Function* function, Module module, const char* name) {
  return device_call([&](Process& process) -> Reply {
    if (function == nullptr || !is_name(name)) return hipErrorInvalidValue;
    return give(function, TRY(process.find_function(module, name)));
  });
}

HIP_API Error hipModuleGetGlobal(void** address, std::size_t* size, Module module,
                                 const char* name) {
  return device_call([&](Process& process) -> Reply {
    if ((address == nullptr && size == nullptr) || !is_name(name)) return hipErrorInvalidValue;
    const Buffer variable = TRY(process.find_variable(module, name));
    if (address != nullptr) *address = variable.address();
    if (size != nullptr) *size = variable.size();
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
