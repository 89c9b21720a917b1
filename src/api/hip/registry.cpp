#include "api/hip/registry.h"
#include <cstring>
#include "formats/container/host_file.h"
#include "runtime/backends/emu/emu_backend.h"
#include "support/bytes.h"
#include "support/host.h"
#include "support/mapping.h"

namespace wavekiln::hip {
namespace {

// The record in .hipFatBinSegment.
struct Wrapper {
  std::array<char, 4> magic;
  std::uint32_t version;
  const void* bundle;
  std::uint32_t kpack_number;
};

Result<Module> load_from_kpack(Process& process, DeviceState& device, const void* map,
                               std::uint32_t number) {
  constexpr std::size_t largest_map = 1 << 16;
  static KpackFinder& finder = *new KpackFinder;
  const std::string holder = file_mapped_at(map);
  const ByteView readable(static_cast<const std::byte*>(map),
                          accessible_bytes(map, largest_map, /*for_writing=*/false));
  const KpackReference reference = TRY(KpackReference::read(readable, number, quote(holder)));
  const Result<TargetId> target = TargetId::parse(device.device.info().target);
  const Bytes bundle = TRY(finder.bundle(reference, holder, target ? target->processor : nullptr));
  return process.add_module(device, bundle, "the program");
}

Result<Module> load(Process& process, DeviceState& device, const FatBinary& binary) {
  Module module = TRY(binary.kpack_number
                          ? load_from_kpack(process, device, binary.bundle, *binary.kpack_number)
                          : process.load_module(device, binary.bundle, "the program"));
  for (const auto& [name, address] : binary.managed) {
    const Buffer pointer = TRY(process.find_variable(module, name));
    // No kernel has run yet, and a copy would queue behind whatever the null stream is doing.
    store(TRY(pointer.slice(0, sizeof address)).address(), address);
  }
  return module;
}

}  // namespace

Registry& registry() {
  static Registry& instance = *new Registry;
  return instance;
}

void Registry::add(FatBinary* binary, const void* host_address, const char* name) {
  const std::scoped_lock lock(mutex_);
  if (binary != nullptr && symbols_.try_emplace(host_address, binary, name).second)
    binary->symbols.push_back(host_address);
}

void Registry::add_managed(FatBinary* binary, FatBinary::Managed variable) {
  const std::scoped_lock lock(mutex_);
  if (binary != nullptr) binary->managed.push_back(variable);
}

void Registry::remove(const FatBinary* binary) {
  if (binary == nullptr) return;
  if (Process* process = running_process()) {
    for (const auto& [device, module] : binary->modules)
      std::ignore = process->unload_module(module);
  }
  const std::scoped_lock lock(mutex_);
  for (const void* address : binary->symbols) symbols_.erase(address);
}

const char* Registry::name_of(const void* host_address) const {
  const std::scoped_lock lock(mutex_);
  const auto found = symbols_.find(host_address);
  return found != symbols_.end() ? found->second.name : nullptr;
}

Result<std::pair<Module, const char*>> Registry::resolve(Process& process, DeviceState& device,
                                                         const void* host_address,
                                                         std::string_view noun) {
  const std::scoped_lock lock(mutex_);
  const auto found = symbols_.find(host_address);
  if (found == symbols_.end()) {
    return Diagnostic{Status::invalid_argument, cat("unregistered-", noun),
                      cat("the program registered no ", noun, " at ",
                          hex(reinterpret_cast<std::uintptr_t>(host_address))),
                      "pass the address of something defined as __global__ or __device__"};
  }
  const auto [binary, name] = found->second;
  Module& module = binary->modules[device.number];
  if (module == nullptr) module = TRY(load(process, device, *binary));
  return std::pair(module, name);
}

Result<Function> Registry::function(Process& process, DeviceState& device,
                                    const void* host_address) {
  const auto [module, name] = TRY(resolve(process, device, host_address, "kernel"));
  return process.find_function(module, name);
}

Result<Buffer> Registry::variable(Process& process, const void* host_address) {
  // In host code, a managed variable's address is that of its value.
  const auto allocation = process.allocations.holding(host_address);
  if (allocation && allocation->kind == Allocation::Kind::managed_variable)
    return allocation->buffer;
  const auto [module, name] = TRY(resolve(process, process.current(), host_address, "variable"));
  return process.find_variable(module, name);
}

Result<void*> address_in_symbol(Process& process, const void* symbol, Size offset, Size size) {
  const Buffer variable = TRY(registry().variable(process, symbol));
  return TRY(variable.slice(offset, size)).address();
}

HIP_API void* __hipRegisterFatBinary(const void* record) {
  const auto* wrapper = static_cast<const Wrapper*>(record);
  const std::string_view magic(wrapper->magic.data(), wrapper->magic.size());
  if (magic == record_magic && wrapper->version == 1) return new FatBinary{wrapper->bundle};
  if (magic == kpack_record_magic && wrapper->version == 1)
    return new FatBinary{wrapper->bundle, wrapper->kpack_number};
  finish_call(__func__, not_implemented(cat("fat binaries with the magic number ",
                                            hex(std::bit_cast<std::uint32_t>(wrapper->magic)))));
  return nullptr;
}

HIP_API void __hipUnregisterFatBinary(void* handle) {
  const std::unique_ptr<FatBinary> binary(static_cast<FatBinary*>(handle));
  registry().remove(binary.get());
}

// These have further parameters that the emulator has no use for.

HIP_API void __hipRegisterFunction(void* binary, const void* host_address, const char* /*unused*/,
                                   const char* name) {
  note_kernels_exist();
  registry().add(static_cast<FatBinary*>(binary), host_address, name);
}

HIP_API void __hipRegisterVar(void* binary, const void* host_address, const char* name) {
  registry().add(static_cast<FatBinary*>(binary), host_address, name);
}

HIP_API void __hipRegisterTexture(void* binary, const void* host_address, const char* name) {
  __hipRegisterVar(binary, host_address, name);
}

HIP_API void __hipRegisterSurface(void* binary, const void* host_address, const char* name) {
  __hipRegisterVar(binary, host_address, name);
}

HIP_API void __hipRegisterManagedVar(void* binary, void** pointer, const void* initial,
                                     const char* name, Size size) {
  device_call([&](Process& process) -> Reply {
    // A variable of a header may be registered by every file that includes it.
    if (!process.allocations.holding(*pointer)) {
      const Buffer buffer =
          TRY(process.devices.front().device.allocate(std::max<Size>(size, 1), MemoryKind::host));
      process.allocations.add({buffer, Allocation::Kind::managed_variable});
      excuse_from_leak_check(buffer);
      *pointer = std::memcpy(buffer.address(), initial, size);
    }
    registry().add_managed(static_cast<FatBinary*>(binary), {name, *pointer});
    return hipSuccess;
  });
}

}  // namespace wavekiln::hip
