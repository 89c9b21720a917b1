// Loading code, looking things up in it, and launching it.
#include "shims/hip/launch.h"
#include "shims/hip/streams.h"
#include "support/file.h"

namespace wavekiln::hip {
namespace {

// hipFunction_attribute.
enum FunctionAttribute : std::uint8_t {
  max_threads_per_block,
  shared_bytes,
  constant_bytes,
  local_bytes,
  registers,
  max_dynamic_shared_bytes = 8,
};

Reply load_data(Process& process, Module* module, const void* image) {
  if (module == nullptr || image == nullptr) return hipErrorInvalidValue;
  return give(module, TRY(process.load_module(image, "the module")));
}

bool is_name(const char* name) { return name != nullptr && *name != '\0'; }

}  // namespace

HIP_API Error hipModuleLoad(Module* module, const char* path) {
  return device_call([&](Process& process) -> Reply {
    if (module == nullptr || path == nullptr) return hipErrorInvalidValue;
    const std::string image = TRY(read_file(path));
    return give(module, TRY(process.add_module(as_bytes(image), quote(path))));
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

HIP_API Error hipFuncGetAttribute(int* value, int attribute, Function function) {
  return device_call([&](Process& process) -> Reply {
    const auto kernel = TRY(process.functions.find(function));
    const KernelInfo& info = kernel->info();
    const auto reply = [&](std::uint32_t number) { return give(value, static_cast<int>(number)); };
    switch (attribute) {
      case max_threads_per_block: return reply(info.max_workgroup_size);
      case shared_bytes: return reply(info.lds_bytes);
      case constant_bytes: return reply(0);
      case local_bytes: return reply(info.scratch_bytes);
      case registers: return reply(info.vgprs);
      case max_dynamic_shared_bytes: return reply(process.device.info().lds_bytes - info.lds_bytes);
      default: return not_implemented(cat("function attribute ", attribute));
    }
  });
}

HIP_API const char* hipKernelNameRef(Function function) {
  const auto opened = this_process();
  if (!opened) return nullptr;
  const auto kernel = opened.value()->functions.find(function);
  return kernel ? kernel.value()->info().name.c_str() : nullptr;
}

HIP_API Error hipModuleLaunchKernel(Function function, unsigned grid_x, unsigned grid_y,
                                    unsigned grid_z, unsigned block_x, unsigned block_y,
                                    unsigned block_z, unsigned shared_size, Stream stream,
                                    void** pointers, void** extra) {
  return device_call([&](Process& process) {
    return launch(process, function,
                  {{grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_size}, stream,
                  {pointers, extra});
  });
}

// Its grid is in work-items. The header declares it with C++ linkage.
HIP_API Error
hipExtModuleLaunchKernel(Function function, unsigned items_x, unsigned items_y, unsigned items_z, unsigned block_x, unsigned block_y, unsigned block_z, std::size_t shared_size, Stream stream, void** pointers, void** extra, Event start, Event stop, unsigned /*flags*/) asm(
    "_Z24hipExtModuleLaunchKernelP18ihipModuleSymbol_tjjjjjjmP12ihipStream_tPPvS4_P11ihipEvent_tS6_"
    "j");

Error hipExtModuleLaunchKernel(Function function, unsigned items_x, unsigned items_y,
                               unsigned items_z, unsigned block_x, unsigned block_y,
                               unsigned block_z, std::size_t shared_size, Stream stream,
                               void** pointers, void** extra, Event start, Event stop,
                               unsigned /*flags*/) {
  return device_call([&](Process& process) -> Reply {
    if (block_x == 0 || block_y == 0 || block_z == 0) return hipErrorInvalidValue;
    if (items_x % block_x != 0 || items_y % block_y != 0 || items_z % block_z != 0) {
      return not_implemented("a grid that is not a whole number of workgroups");
    }
    const LaunchConfig config{{items_x / block_x, items_y / block_y, items_z / block_z},
                              {block_x, block_y, block_z},
                              lds_size(shared_size)};
    if (start != nullptr) TRY(record_event(process, start, stream));
    Reply launched = launch(process, function, config, stream, {pointers, extra});
    if (launched.code == hipSuccess && stop != nullptr) TRY(record_event(process, stop, stream));
    return launched;
  });
}

}  // namespace wavekiln::hip
