#include "api/hip/graph_memory.h"

#include "api/hip/graph.h"

namespace wavekiln::hip {

GraphMemory::~GraphMemory() {
  const bool stays = is_in_use;
  std::unique_lock lock(process.graph_mutex);
  set_in_use(false);
  trim();
  device.graph_memory->blocks.erase(this);
  lock.unlock();
  if (!stays) process.allocations.remove(address);
}

void GraphMemory::set_in_use(bool is_now) {
  const std::scoped_lock lock(process.graph_mutex);
  if (std::exchange(is_in_use, is_now) == is_now) return;
  GraphMemoryUse& use = *device.graph_memory;
  if (!is_now) return void(use.used.now -= size);
  use.used.add(size);
  if (!std::exchange(is_reserved, true)) use.reserved.add(size);
}

void GraphMemory::trim() {
  if (!is_in_use && std::exchange(is_reserved, false)) device.graph_memory->reserved.now -= size;
}

Result<AllocateMemory> make_allocation(Process& process, AllocationParameters parameters) {
  if (parameters.size == 0 || parameters.pool.type != pinned_allocation ||
      !process.has(parameters.pool.location) ||
      (parameters.grant_count != 0 && parameters.grants == nullptr))
    return bad_graph("an allocation node is not for pinned memory of a device",
                     "give it a size, hipMemAllocationTypePinned, and a device as its location");
  DeviceState& device = process.devices[parameters.pool.location.device];
  const Buffer buffer = TRY(device.device.allocate(parameters.size));
  excuse_from_leak_check(buffer);
  const auto memory = std::make_shared<GraphMemory>(process, device, buffer);
  const Allocation allocation{.buffer = buffer, .device = device.number, .graph_memory = memory};
  process.allocations.add(allocation);
  const auto grants = std::make_shared<std::vector<Grant>>(
      parameters.grants, parameters.grants + parameters.grant_count);
  for (const auto& [location, access] : *grants) {
    if (process.has(location) && access != 0)
      process.allocations.grant(allocation, location.device);
  }
  parameters.grants = grants->data();
  parameters.address = buffer.address();
  const std::scoped_lock lock(process.graph_mutex);
  device.graph_memory->blocks.insert(memory.get());
  return AllocateMemory{parameters, grants, memory};
}

Result<FreeMemory> make_free(Process& process, void* address) {
  const auto allocation = process.allocations.holding(address);
  const auto memory = allocation ? allocation->graph_memory.lock() : nullptr;
  if (!memory || memory->address != address || memory->has_free_node) {
    return bad_graph(cat("a graph cannot free ", hex(emu::address_of(address))),
                     "free what an allocation node gave, in one node");
  }
  return FreeMemory{memory};
}

}  // namespace wavekiln::hip
