// The kinds of memory, and who can reach them.
#include "api/hsa/runtime.h"
#include "support/host.h"

namespace wavekiln::hsa {
namespace {

enum PoolAccess : u8 { never, by_default, on_request };

// hsa_amd_memory_pool_link_info_t.
struct Link {
  std::array<u32, 4> latency_and_bandwidth{};
  // Without these, HIP refuses kernels that call printf or malloc.
  bool has_atomics_32 = true;
  bool has_atomics_64 = true;
  bool is_coherent = true;
  u32 type = 2;  // PCIe.
  u32 distance = 20;
};

u64 size_of(const Pool& pool) {
  const Gpu* gpu = pool.owner->gpu.get();
  if (gpu == nullptr) return physical_memory_bytes();
  return pool.is_lds() ? gpu->model.processor().workgroup_lds_bytes()
                       : gpu->machine().memory_bytes();
}

// The host is not given the devices' memory, so that runtimes write it with copies, which `--check`
// can see.
PoolAccess access_to(const Pool& pool, const Agent& agent) {
  if (pool.owner == &agent) return by_default;
  return pool.is_lds() || !agent.gpu ? never : on_request;
}

// Those that pools and regions have alike.
Reply common_attribute(const Pool& pool, u32 attribute, void* out) {
  constexpr u32 lds_segment = 3;
  switch (attribute) {
    case 0: return give<u32>(out, pool.is_lds() ? lds_segment : 0);
    case 1: return give<u32>(out, pool.flags);
    case 2: return give<u64>(out, size_of(pool));
    case 5: return give<bool>(out, !pool.is_lds());  // It can be allocated from,
    case 6:                                          // in these units,
    case 7: return give<u64>(out, pool.is_lds() ? 0 : emu::page_bytes);  // so aligned.
    default: return unknown_attribute("memory", attribute);
  }
}

template <class Body>
Code pool_call(const Pool* pool, Body body, const char* function = __builtin_FUNCTION()) {
  return api_call([&](Runtime& runtime) -> Reply { return body(*TRY(runtime.pool(pool))); },
                  function);
}

}  // namespace

HSA_API Code hsa_amd_agent_iterate_memory_pools(Agent* handle, Code (*visit)(const Pool*, void*),
                                                void* data) {
  return agent_call(handle, [&](Runtime&, const Agent& agent) {
    if (visit == nullptr) return Code::invalid_argument;
    return for_each(agent.pools, [&](const Pool& pool) { return visit(&pool, data); });
  });
}

HSA_API Code hsa_agent_iterate_regions(Agent* handle, Code (*visit)(const Pool*, void*),
                                       void* data) {
  const Code own = hsa_amd_agent_iterate_memory_pools(handle, visit, data);
  if (own != Code::success || !handle->gpu) return own;
  return hsa_amd_agent_iterate_memory_pools(&Runtime::started()->host(), visit, data);
}

HSA_API Code hsa_amd_memory_pool_get_info(const Pool* handle, u32 attribute, void* out) {
  return pool_call(handle, [&](const Pool& pool) -> Reply {
    const bool is_on_device = pool.owner->gpu != nullptr;
    switch (attribute) {
      case 15: return give<bool>(out, !is_on_device);  // Every agent can reach it.
      case 16: return give<u64>(out, pool.is_lds() ? 0 : size_of(pool));
      case 17: return give<u32>(out, is_on_device ? 1 : 0);
      case 18: return give<u64>(out, is_on_device ? emu::large_page_bytes : emu::page_bytes);
      default: return common_attribute(pool, attribute, out);
    }
  });
}

HSA_API Code hsa_region_get_info(const Pool* handle, u32 attribute, void* out) {
  return pool_call(handle, [&](const Pool& pool) -> Reply {
    if (attribute == 4) return give<u64>(out, pool.is_lds() ? 0 : size_of(pool));
    if (attribute == 0xa000) return give<bool>(out, !pool.owner->gpu);  // The host can reach it.
    return common_attribute(pool, attribute, out);
  });
}

HSA_API Code hsa_amd_agent_memory_pool_get_info(Agent* handle, const Pool* of, u32 attribute,
                                                void* out) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& agent) -> Reply {
    const PoolAccess access = access_to(*TRY(runtime.pool(of)), agent);
    switch (attribute) {
      case 0: return give<u32>(out, access);
      case 1: return give<u32>(out, access == on_request ? 1 : 0);  // Hops.
      case 2: return give<Link>(out, {});
      default: return unknown_attribute("link", attribute);
    }
  });
}

// The flags ask for things of the page tables.
HSA_API Code hsa_amd_memory_pool_allocate(const Pool* pool, std::size_t size, u32 /*flags*/,
                                          void** address) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (size == 0 || address == nullptr) return Code::invalid_argument;
    if (TRY(runtime.pool(pool))->is_lds()) return Code::invalid_allocation;
    return give<u64>(address, TRY(runtime.memory.allocate(*pool, size)));
  });
}

HSA_API Code hsa_memory_allocate(const Pool* region, std::size_t size, void** address) {
  return hsa_amd_memory_pool_allocate(region, size, 0, address);
}

}  // namespace wavekiln::hsa
