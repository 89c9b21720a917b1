// Programs built by hipcc carry their kernels with them. Before main, they register each bundle and
// say which host address stands for which kernel or variable. A bundle is not even read until one
// of those is used on a device, so a library of any size starts at once.
#pragma once

#include <unordered_map>
#include "api/hip/process.h"

namespace wavekiln::hip {

struct FatBinary {
  // The device's code reaches a managed variable through a pointer of that name.
  struct Managed {
    const char* name;
    void* address;
  };

  const void* bundle;
  std::optional<std::uint32_t> kpack_number{};  // Then `bundle` only says where the code is.
  std::vector<const void*> symbols;
  std::vector<Managed> managed;
  std::map<int, Module> modules;  // By device.
};

class Registry {
 public:
  void add(FatBinary* binary, const void* host_address, const char* name);
  void add_managed(FatBinary* binary, FatBinary::Managed variable);
  // It unloads the modules too, unless the program is ending.
  void remove(const FatBinary* binary);

  [[nodiscard]] bool knows(const void* host_address) const {
    return name_of(host_address) != nullptr;
  }
  [[nodiscard]] const char* name_of(const void* host_address) const;
  Result<Function> function(Process& process, DeviceState& device, const void* host_address);
  // On the current device.
  Result<Buffer> variable(Process& process, const void* host_address);

 private:
  struct Symbol {
    FatBinary* binary;
    const char* name;
  };

  Result<std::pair<Module, const char*>> resolve(Process& process, DeviceState& device,
                                                 const void* host_address, std::string_view noun);

  mutable std::mutex mutex_;
  std::unordered_map<const void*, Symbol> symbols_;
};

Registry& registry();

// The address of `size` bytes within a registered variable.
Result<void*> address_in_symbol(Process& process, const void* symbol, Size offset, Size size);

}  // namespace wavekiln::hip
