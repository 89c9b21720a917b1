// Programs built by hipcc carry their kernels with them. Before main, they register each bundle and
// say which host address stands for which kernel or variable. A bundle is loaded only when one of
// those is first used.
#include <unordered_map>

#include "shims/hip/copy.h"
#include "shims/hip/launch.h"

namespace wavekiln::hip {
namespace {

// The record in .hipFatBinSegment.
struct Wrapper {
  static constexpr std::uint32_t expected_magic = 0x48495046;

  std::uint32_t magic;
  std::uint32_t version;
  const void* bundle;
};

struct FatBinary {
  const void* bundle;
  Module module = nullptr;
};

class Registry {
 public:
  struct Resolved {
    Module module;
    const char* name;
  };

  void add(FatBinary* binary, const void* host_address, const char* name) {
    const std::scoped_lock lock(mutex_);
    if (binary != nullptr) symbols_.try_emplace(host_address, binary, name);
  }

  // Its module stays loaded, since this runs during exit, when waiting for a kernel may never end.
  void remove(const FatBinary* binary) {
    const std::scoped_lock lock(mutex_);
    std::erase_if(symbols_, [&](const auto& entry) { return entry.second.first == binary; });
  }

  Result<Resolved> resolve(Process& process, const void* host_address, std::string_view noun) {
    const std::scoped_lock lock(mutex_);
    const auto found = symbols_.find(host_address);
    if (found == symbols_.end()) {
      return Diagnostic{Status::invalid_argument, cat("unregistered-", noun),
                        cat("the program registered no ", noun, " at ",
                            hex(reinterpret_cast<std::uintptr_t>(host_address))),
                        "pass the address of something defined as __global__ or __device__"};
    }
    const auto [binary, name] = found->second;
    // hipDeviceReset unloads it again.
    if (binary->module == nullptr || !process.modules.find(binary->module)) {
      binary->module = TRY(process.load_module(binary->bundle, "the program"));
    }
    return Resolved{binary->module, name};
  }

 private:
  std::mutex mutex_;
  std::unordered_map<const void*, std::pair<FatBinary*, const char*>> symbols_;
};

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

Result<Buffer> find_symbol(Process& process, const void* symbol) {
  const auto [module, name] = TRY(registry().resolve(process, symbol, "variable"));
  return process.find_variable(module, name);
}

Result<void*> address_in(Process& process, const void* symbol, std::size_t offset,
                         std::size_t size) {
  const Buffer variable = TRY(find_symbol(process, symbol));
  return TRY(variable.slice(offset, size)).address();
}

Reply copy_to_symbol(Process& process, const void* symbol, const void* from, std::size_t size,
                     std::size_t offset, CopyKind kind, Timing timing) {
  return copy(process, TRY(address_in(process, symbol, offset, size)), from, size, kind, timing);
}

Reply copy_from_symbol(Process& process, void* to, const void* symbol, std::size_t size,
                       std::size_t offset, CopyKind kind, Timing timing) {
  return copy(process, to, TRY(address_in(process, symbol, offset, size)), size, kind, timing);
}

// What stands between <<< and >>>. Arguments may launch kernels themselves, so these nest.
struct Configuration {
  Dim3 grid;
  Dim3 block;
  std::size_t shared_size;
  Stream stream;
};

thread_local std::vector<Configuration> configurations;

}  // namespace

using Size = std::size_t;

HIP_API void* __hipRegisterFatBinary(const void* record) {
  const auto* wrapper = static_cast<const Wrapper*>(record);
  if (wrapper->magic == Wrapper::expected_magic && wrapper->version == 1)
    return new FatBinary{wrapper->bundle};
  finish_call(__func__,
              not_implemented(cat("fat binaries with the magic number ", hex(wrapper->magic))));
  return nullptr;
}

HIP_API void __hipUnregisterFatBinary(void* handle) {
  const std::unique_ptr<FatBinary> binary(static_cast<FatBinary*>(handle));
  registry().remove(binary.get());
}

// These two have further parameters that ROCm does not use.

HIP_API void __hipRegisterFunction(void* binary, const void* host_address, const char* /*unused*/,
                                   const char* name) {
  registry().add(static_cast<FatBinary*>(binary), host_address, name);
}

HIP_API void __hipRegisterVar(void* binary, const void* host_address, const char* name) {
  registry().add(static_cast<FatBinary*>(binary), host_address, name);
}

HIP_API Error __hipPushCallConfiguration(Dim3 grid, Dim3 block, Size shared_size, Stream stream) {
  return api_call([&] {
    configurations.push_back({grid, block, shared_size, stream});
    return hipSuccess;
  });
}

HIP_API Error __hipPopCallConfiguration(Dim3* grid, Dim3* block, Size* shared_size,
                                        Stream* stream) {
  return api_call([&] {
    if (configurations.empty()) return hipErrorMissingConfiguration;
    const Configuration& top = configurations.back();
    std::tie(*grid, *block, *shared_size, *stream) =
        std::tie(top.grid, top.block, top.shared_size, top.stream);
    configurations.pop_back();
    return hipSuccess;
  });
}

HIP_API Error hipLaunchKernel(const void* kernel, Dim3 grid, Dim3 block, void** pointers,
                              Size shared_size, Stream stream) {
  return device_call([&](Process& process) -> Reply {
    const auto [module, name] = TRY(registry().resolve(process, kernel, "kernel"));
    return launch(process, TRY(process.find_function(module, name)),
                  {grid, block, lds_size(shared_size)}, stream, {pointers});
  });
}

HIP_API Error hipGetSymbolAddress(void** address, const void* symbol) {
  return device_call([&](Process& process) -> Reply {
    return give(address, TRY(find_symbol(process, symbol)).address());
  });
}

HIP_API Error hipGetSymbolSize(Size* size, const void* symbol) {
  return device_call([&](Process& process) -> Reply {
    return give(size, TRY(find_symbol(process, symbol)).size());
  });
}

HIP_API Error hipMemcpyToSymbol(const void* symbol, const void* from, Size size, Size offset,
                                CopyKind kind) {
  return device_call([&](Process& process) {
    return copy_to_symbol(process, symbol, from, size, offset, kind, {});
  });
}

HIP_API Error hipMemcpyToSymbolAsync(const void* symbol, const void* from, Size size, Size offset,
                                     CopyKind kind, Stream stream) {
  return device_call([&](Process& process) {
    return copy_to_symbol(process, symbol, from, size, offset, kind, queued_on(stream));
  });
}

HIP_API Error hipMemcpyFromSymbol(void* to, const void* symbol, Size size, Size offset,
                                  CopyKind kind) {
  return device_call([&](Process& process) {
    return copy_from_symbol(process, to, symbol, size, offset, kind, {});
  });
}

HIP_API Error hipMemcpyFromSymbolAsync(void* to, const void* symbol, Size size, Size offset,
                                       CopyKind kind, Stream stream) {
  return device_call([&](Process& process) {
    return copy_from_symbol(process, to, symbol, size, offset, kind, queued_on(stream));
  });
}

}  // namespace wavekiln::hip
