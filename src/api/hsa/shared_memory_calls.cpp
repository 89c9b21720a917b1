// Memory that is at several addresses, or in several processes.
#include "api/hsa/runtime.h"

namespace wavekiln::hsa {
namespace {

using emu::address_of;
using Access = emu::VirtualMemory::Access;

// hsa_amd_ipc_memory_t.
struct SharedHandle {
  emu::SharedPages::Ticket ticket;
  u64 offset;
  u64 size;
};
static_assert(sizeof(SharedHandle) == 32);

// hsa_amd_memory_access_desc_t.
struct Grant {
  u32 permissions;
  Agent* agent;
};

Code add_physical(Runtime& runtime, Physical** out, const Physical& physical) {
  if (out == nullptr) return Code::invalid_argument;
  const auto kept = std::make_shared<Physical>(physical);
  runtime.physical.add(kept.get(), kept);
  return give<Physical*>(out, kept.get());
}

std::shared_ptr<emu::VirtualMemory::Block> block_of(emu::SharedPages pages,
                                                    emu::DeviceMemory::Charge charge = {}) {
  return std::make_shared<emu::VirtualMemory::Block>(std::move(pages), std::move(charge));
}

}  // namespace

HSA_API Code hsa_amd_ipc_memory_create(const void* address, std::size_t size, SharedHandle* out) {
  return api_call([&](Runtime& runtime) {
    return runtime.memory.with_block(address_of(address), [&](Block* block) -> Reply {
      if (block == nullptr || block->kind != Block::Kind::allocated ||
          !fits(address_of(address) - block->base, size, align_up(block->size, emu::page_bytes)))
        return Code::invalid_argument;
      if (!block->shared) {
        if (const auto& gpu = block->pool->owner->gpu) gpu->emulator.drain();
        block->shared = TRY(emu::SharedPages::take_over(block->base, block->size));
        note_shared(emu::pointer_to(block->base), block->size);
      }
      return give<SharedHandle>(out,
                                {block->shared->ticket(), address_of(address) - block->base, size});
    });
  });
}

HSA_API Code hsa_amd_ipc_memory_attach(const SharedHandle* given, std::size_t size, u32 /*count*/,
                                       Agent* const* /*agents*/, void** address) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (given == nullptr || address == nullptr) return Code::invalid_argument;
    const auto handle = load<SharedHandle>(given);
    const emu::SharedPages pages = TRY(emu::SharedPages::open(handle.ticket));
    if (size == 0 || !fits(handle.offset, size, pages.size())) return Code::invalid_argument;
    return give<u64>(address, TRY(runtime.memory.attach(pages, handle.offset, size,
                                                        runtime.first_gpu().pools.front())));
  });
}

HSA_API Code hsa_amd_ipc_memory_detach(const void* address) {
  return api_call([&](Runtime& runtime) {
    return runtime.memory.remove(Block::Kind::attached, address_of(address))
               ? Code::success
               : Code::invalid_argument;
  });
}

HSA_API Code hsa_amd_vmem_address_reserve_align(void** address, std::size_t size, u64 hint,
                                                u64 alignment, u64 /*flags*/) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (address == nullptr) return Code::invalid_argument;
    return give<u64>(address, TRY(runtime.virtual_memory.reserve(size, alignment, hint)));
  });
}

HSA_API Code hsa_amd_vmem_address_reserve(void** address, std::size_t size, u64 hint, u64 flags) {
  return hsa_amd_vmem_address_reserve_align(address, size, hint, 0, flags);
}

HSA_API Code hsa_amd_vmem_address_free(const void* address, std::size_t /*size*/) {
  return api_call(
      [&](Runtime& runtime) { return runtime.virtual_memory.unreserve(address_of(address)); });
}

HSA_API Code hsa_amd_vmem_handle_create(const Pool* pool, std::size_t size, u32 type, u64 /*flags*/,
                                        Physical** out) {
  return api_call([&](Runtime& runtime) -> Reply {
    const Gpu* gpu = TRY(runtime.pool(pool))->owner->gpu.get();
    if (size == 0 || size % emu::page_bytes != 0) return Code::invalid_argument;
    const auto charge = gpu != nullptr ? TRY(gpu->memory().charge(size)) : nullptr;
    return add_physical(runtime, out,
                        {block_of(TRY(emu::SharedPages::create(size)), charge), pool, type});
  });
}

HSA_API Code hsa_amd_vmem_handle_release(const Physical* handle) {
  return api_call([&](Runtime& runtime) { return runtime.physical.remove(handle); });
}

HSA_API Code hsa_amd_vmem_get_alloc_properties_from_handle(const Physical* handle,
                                                           const Pool** pool, u32* type) {
  return api_call([&](Runtime& runtime) -> Reply {
    const auto physical = TRY(runtime.physical.find(handle));
    give<u32>(type, physical->type);
    return give<const Pool*>(pool, physical->pool);
  });
}

HSA_API Code hsa_amd_vmem_map(const void* address, std::size_t size, std::size_t offset,
                              const Physical* handle, u64 /*flags*/) {
  return api_call([&](Runtime& runtime) -> Reply {
    return runtime.virtual_memory.map(address_of(address), size,
                                      TRY(runtime.physical.find(handle))->block, offset);
  });
}

HSA_API Code hsa_amd_vmem_unmap(const void* address, std::size_t size) {
  return api_call(
      [&](Runtime& runtime) { return runtime.virtual_memory.unmap(address_of(address), size); });
}

// The host can always reach it.
HSA_API Code hsa_amd_vmem_set_access(const void* address, std::size_t size, const Grant* grants,
                                     std::size_t count) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (grants == nullptr || count == 0) return Code::invalid_argument;
    for (const auto [permissions, agent] : std::span(grants, count)) {
      if (!TRY(runtime.agent(agent))->gpu) continue;
      const auto access = permissions > 1 ? Access::read_write : static_cast<Access>(permissions);
      TRY(runtime.virtual_memory.set_access(address_of(address), size, agent->gpu->memory(),
                                            access));
    }
    return Code::success;
  });
}

HSA_API Code hsa_amd_vmem_get_access(const void* address, u32* permissions, Agent* agent) {
  return api_call([&](Runtime& runtime) -> Reply {
    auto view = runtime.virtual_memory.view_holding(address_of(address));
    if (!view) return Code::invalid_allocation;
    return give<u32>(permissions,
                     static_cast<u32>(view->access[&TRY(runtime.gpu(agent))->memory()]));
  });
}

HSA_API Code hsa_amd_vmem_export_shareable_handle(int* descriptor, const Physical* handle,
                                                  u64 /*flags*/) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (descriptor == nullptr) return Code::invalid_argument;
    *descriptor = TRY(runtime.physical.find(handle))->block->pages.export_descriptor();
    return *descriptor >= 0 ? Code::success : Code::out_of_resources;
  });
}

HSA_API Code hsa_amd_vmem_import_shareable_handle(int descriptor, Physical** out) {
  return api_call([&](Runtime& runtime) -> Reply {
    return add_physical(
        runtime, out,
        {block_of(TRY(emu::SharedPages::open(descriptor))), &runtime.first_gpu().pools.front(), 0});
  });
}

}  // namespace wavekiln::hsa
