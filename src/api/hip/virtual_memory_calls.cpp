#include <bit>

#include "api/hip/release.h"
#include "api/hip/streams.h"

namespace wavekiln::hip {

// hipMemAllocationProp.
struct PhysicalProperties {
  int type = pinned_allocation;
  int handle_type = 0;
  Location location{};
  void* windows_handle = nullptr;
  std::uint32_t flags = 0;
};

struct PhysicalState {
  std::shared_ptr<emu::VirtualMemory::Block> block;
  PhysicalProperties properties;
};

namespace {

using emu::address_of;
using Block = emu::VirtualMemory::Block;

bool is_valid(Process& process, const PhysicalProperties* properties) {
  return properties != nullptr && properties->type == pinned_allocation &&
         process.has(properties->location);
}

Reply add(Process& process, PhysicalMemory* out, Block block,
          const PhysicalProperties& properties) {
  block.home = properties.location.device;
  const auto state =
      std::make_shared<PhysicalState>(std::make_shared<Block>(std::move(block)), properties);
  PhysicalMemory handle = process.physical.add(state);
  state->block->handle = handle;
  return give(out, handle);
}

}  // namespace

HIP_API Error hipMemGetAllocationGranularity(Size* bytes, const PhysicalProperties* properties,
                                             unsigned which) {
  return device_call([&](Process& process) -> Reply {
    return is_valid(process, properties) && which <= 1 ? give(bytes, emu::page_bytes)
                                                       : hipErrorInvalidValue;
  });
}

HIP_API Error hipMemAddressReserve(void** address, Size size, Size alignment, void* hint,
                                   std::uint64_t flags) {
  return device_call([&](Process& process) -> Reply {
    if (address == nullptr || flags != 0) return hipErrorInvalidValue;
    if (size == 0 || size % emu::page_bytes != 0 || std::popcount(alignment) > 1)
      return hipErrorOutOfMemory;
    return give(address, emu::pointer_to(TRY(process.allocations.virtual_memory.reserve(
                             size, alignment, address_of(hint)))));
  });
}

HIP_API Error hipMemAddressFree(void* address, Size size) {
  return device_call([&](Process& process) -> Reply {
    if (size == 0) return hipErrorInvalidValue;
    if (process.allocations.virtual_memory.view_holding(address_of(address))) process.drain();
    return process.allocations.virtual_memory.unreserve(address_of(address));
  });
}

HIP_API Error hipMemCreate(PhysicalMemory* handle, Size size, const PhysicalProperties* properties,
                           std::uint64_t flags) {
  return device_call([&](Process& process) -> Reply {
    if (handle == nullptr || size == 0 || flags != 0 || !is_valid(process, properties))
      return hipErrorInvalidValue;
    if (properties->handle_type > descriptor_handle) return hipErrorNotSupported;
    const auto charge =
        TRY(process.devices[properties->location.device].emulator.memory().charge(size));
    if (size % emu::page_bytes != 0) return hipErrorInvalidValue;
    return add(process, handle, {TRY(emu::SharedPages::create(size)), charge}, *properties);
  });
}

// What is mapped lives on until it is unmapped.
HIP_API Error hipMemRelease(PhysicalMemory handle) {
  return device_call([&](Process& process) -> Reply {
    TRY(process.physical.take(handle));
    return hipSuccess;
  });
}

HIP_API Error hipMemRetainAllocationHandle(PhysicalMemory* handle, void* address) {
  return device_call([&](Process& process) -> Reply {
    const auto view = process.allocations.virtual_memory.view_holding(address_of(address));
    if (handle == nullptr || !view) return hipErrorInvalidValue;
    auto* const first = static_cast<PhysicalMemory>(view->block->handle);
    if (process.physical.find(first)) return give(handle, first);
    const PhysicalProperties properties{.location = {Location::on_a_device, view->block->home}};
    return give(handle,
                process.physical.add(std::make_shared<PhysicalState>(view->block, properties)));
  });
}

HIP_API Error hipMemGetAllocationPropertiesFromHandle(PhysicalProperties* properties,
                                                      PhysicalMemory handle) {
  return device_call([&](Process& process) -> Reply {
    return give(properties, TRY(process.physical.find(handle))->properties);
  });
}

HIP_API Error hipMemMap(void* address, Size size, Size offset, PhysicalMemory handle,
                        std::uint64_t flags) {
  return device_call([&](Process& process) -> Reply {
    if (offset != 0 || flags != 0) return hipErrorInvalidValue;
    return process.allocations.virtual_memory.map(address_of(address), size,
                                                  TRY(process.physical.find(handle))->block, 0);
  });
}

HIP_API Error hipMemUnmap(void* address, Size size) {
  return device_call([&](Process& process) -> Reply {
    // As in ROCm, it comes after the work of the null stream.
    if (const auto view = process.allocations.virtual_memory.view_holding(address_of(address)))
      TRY(synchronize_null_stream(process, process.devices[view->block->home]));
    return process.allocations.virtual_memory.unmap(address_of(address), size);
  });
}

HIP_API Error hipMemSetAccess(void* address, Size size, const Grant* grants, Size count) {
  return device_call([&](Process& process) -> Reply {
    if (grants == nullptr || count == 0) return hipErrorInvalidValue;
    for (const auto [location, access] : std::span(grants, count)) {
      if (!process.has(location) || access == 2 || access > 3) return hipErrorInvalidValue;
      TRY(process.allocations.virtual_memory.set_access(
          address_of(address), size, process.devices[location.device].emulator.memory(),
          static_cast<emu::VirtualMemory::Access>(access)));
    }
    return hipSuccess;
  });
}

HIP_API Error hipMemGetAccess(std::uint64_t* access, const Location* location, void* address) {
  return device_call([&](Process& process) -> Reply {
    auto view = process.allocations.virtual_memory.view_holding(address_of(address));
    if (!view || location == nullptr || !process.has(*location)) return hipErrorInvalidValue;
    return give(access, static_cast<std::uint64_t>(
                            view->access[&process.devices[location->device].emulator.memory()]));
  });
}

HIP_API Error hipMemExportToShareableHandle(int* descriptor, PhysicalMemory handle, int type,
                                            std::uint64_t flags) {
  return device_call([&](Process& process) -> Reply {
    const auto state = TRY(process.physical.find(handle));
    if (descriptor == nullptr || flags != 0 || type != descriptor_handle ||
        state->properties.handle_type != type)
      return hipErrorInvalidValue;
    *descriptor = state->block->pages.export_descriptor();
    return *descriptor >= 0 ? hipSuccess : hipErrorOperatingSystem;
  });
}

// ROCm 6 takes the address of the descriptor, and 7 takes the number itself, as CUDA does.
HIP_API Error hipMemImportFromShareableHandle(PhysicalMemory* handle, const int* given, int type) {
  return device_call([&](Process& process) -> Reply {
    if (handle == nullptr || given == nullptr) return hipErrorInvalidValue;
    const int descriptor = release() < 7 ? *given : static_cast<int>(address_of(given));
    return add(
        process, handle, {TRY(emu::SharedPages::open(descriptor))},
        {.handle_type = type, .location = {Location::on_a_device, process.current().number}});
  });
}

}  // namespace wavekiln::hip
