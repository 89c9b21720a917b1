// The memory of a graph's allocation nodes. Its address has to be the same at every launch, so it
// is allocated with the node. Running an allocation or a free only says whether it is in use.
#pragma once

#include "api/hip/operation.h"
#include "api/hip/pool.h"

namespace wavekiln::hip {

struct GraphMemory {
  GraphMemory(Process& owner, DeviceState& on, const Buffer& bytes)
      : process(owner), device(on), address(bytes.address()), size(bytes.size()) {}
  GraphMemory(const GraphMemory&) = delete;
  GraphMemory& operator=(const GraphMemory&) = delete;
  // If it is in use, it goes on as an ordinary allocation.
  ~GraphMemory();

  void set_in_use(bool is_now);
  void trim();

  Process& process;
  DeviceState& device;
  void* const address;
  const Size size;
  bool is_in_use = false;
  bool is_reserved = false;
  bool has_free_node = false;
};

// Of all the graphs of a device. The graph mutex guards it.
struct GraphMemoryUse {
  Gauge used;
  Gauge reserved;
  std::set<GraphMemory*> blocks;
};

Result<AllocateMemory> make_allocation(Process& process, AllocationParameters parameters);
Result<FreeMemory> make_free(Process& process, void* address);

}  // namespace wavekiln::hip
