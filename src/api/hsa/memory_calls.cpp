// Freeing and lending memory, and asking about an address.
#include "api/hsa/runtime.h"

namespace wavekiln::hsa {
namespace {

using emu::address_of;

// hsa_amd_pointer_info_t.
struct PointerFacts {
  u32 own_size;
  u32 type = 0;
  u64 device_base = 0;
  u64 host_base = 0;
  u64 size = 0;
  void* user_data = nullptr;
  const Agent* owner = nullptr;
  u32 pool_flags = 0;
};

// hsa_amd_svm_attribute_pair_t, and the attributes that name an agent as their value.
struct Advice {
  static constexpr u64 coherence = 0;
  static constexpr u64 prefetched_to = 5;
  static constexpr u64 accessible = 0x200;

  static constexpr u64 no_access = 0x202;
  static constexpr u64 ask_access = 0x203;

  u64 attribute;
  u64 value;
};

// An agent's access is kept under its handle, which is larger than any attribute's number.
Result<> advise(Runtime& runtime, const void* address, u64 size, std::span<const Advice> list) {
  const u64 base = address_of(address) / emu::page_bytes * emu::page_bytes;
  const u64 end = align_up(address_of(address) + size, emu::page_bytes);
  for (const auto [attribute, value] : list) {
    const bool is_access = attribute >= Advice::accessible;
    runtime.advice.set(base, end, is_access ? value : attribute, is_access ? attribute : value);
  }
  return runtime.memory.lend(Block::Kind::migrating, base, end - base,
                             runtime.host().pools.front());
}

}  // namespace

HSA_API Code hsa_amd_memory_pool_free(const void* address) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (address == nullptr || runtime.memory.remove(Block::Kind::allocated, address_of(address)))
      return Code::success;
    return Diagnostic{Status::invalid_argument, "bad-address",
                      cat(hex(address_of(address)), " is not the start of a live allocation"),
                      "free each allocation once, by the address that HSA gave"};
  });
}

HSA_API Code hsa_memory_free(const void* address) { return hsa_amd_memory_pool_free(address); }

HSA_API Code hsa_amd_agents_allow_access(u32 count, Agent* const* agents, const u32* flags,
                                         const void* address) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (count == 0 || agents == nullptr || flags != nullptr) return Code::invalid_argument;
    std::vector<emu::DeviceId> devices;
    for (Agent* agent : std::span(agents, count)) {
      if (TRY(runtime.agent(agent))->gpu) devices.push_back(agent->gpu->memory().id());
    }
    if (runtime.loader.code_holding(address_of(address)) ||
        runtime.virtual_memory.view_holding(address_of(address)))
      return Code::success;
    return runtime.memory.with_block(address_of(address), [&](Block* block) {
      if (block == nullptr) return Code::invalid_argument;
      block->guests.assign(agents, agents + count);
      if (block->claim) block->claim->change([&](emu::Allocation& it) { it.guests = devices; });
      return Code::success;
    });
  });
}

// Every device is given it, which is at least what was asked for.
HSA_API Code hsa_amd_memory_lock_to_pool(void* address, std::size_t size, Agent* const* /*agents*/,
                                         int /*count*/, const Pool* pool, u32 /*flags*/,
                                         void** device_address) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (address == nullptr || size == 0 || device_address == nullptr) return Code::invalid_argument;
    TRY(runtime.memory.lend(Block::Kind::locked, address_of(address), size,
                            *TRY(runtime.pool(pool))));
    return give<void*>(device_address, address);
  });
}

HSA_API Code hsa_amd_memory_lock(void* address, std::size_t size, Agent* const* agents, int count,
                                 void** device_address) {
  return api_call([&](Runtime& runtime) {
    return hsa_amd_memory_lock_to_pool(address, size, agents, count, &runtime.host().pools.front(),
                                       0, device_address);
  });
}

HSA_API Code hsa_amd_memory_unlock(const void* address) {
  return api_call([&](Runtime& runtime) {
    return runtime.memory.remove(Block::Kind::locked, address_of(address)) ? Code::success
                                                                           : Code::invalid_argument;
  });
}

// These two are hints, and ROCm too only checks them.
HSA_API Code hsa_memory_register(const void* address, std::size_t size) {
  return size == 0 && address != nullptr ? Code::invalid_argument : Code::success;
}

HSA_API Code hsa_memory_deregister(const void* /*address*/, std::size_t /*size*/) {
  return Code::success;
}

HSA_API Code hsa_amd_pointer_info(const void* address, PointerFacts* out,
                                  void* (*allocate)(std::size_t), u32* count, Agent*** agents) {
  return api_call([&](Runtime& runtime) {
    if (address == nullptr || out == nullptr || out->own_size == 0) return Code::invalid_argument;
    PointerFacts facts{std::min<u32>(out->own_size, sizeof(PointerFacts))};
    std::vector<Agent*> users;
    runtime.memory.with_block(address_of(address), [&](const Block* block) {
      if (block == nullptr || block->kind == Block::Kind::migrating) return;
      const Pool& pool = *block->pool;
      facts = {facts.own_size, static_cast<u32>(block->kind),
               block->base,    pool.owner->gpu ? 0 : block->base,
               block->size,    block->user_data,
               pool.owner,     pool.flags};
      for (Agent& agent : runtime.agents) {
        if (&agent == pool.owner || !pool.owner->gpu ||
            std::ranges::count(block->guests, &agent) != 0)
          users.push_back(&agent);
      }
    });
    if (const auto code = runtime.loader.code_holding(address_of(address))) {
      facts = {facts.own_size,      static_cast<u32>(Block::Kind::allocated),
               code->image->base(), 0,
               code->image->size(), nullptr,
               code->agent,         Pool::coarse_grained};
      users = {code->agent};
    }
    std::memcpy(out, &facts, facts.own_size);
    if (allocate == nullptr || count == nullptr || agents == nullptr) return Code::success;
    *agents = static_cast<Agent**>(allocate(users.size() * sizeof(u64)));
    if (*agents == nullptr && !users.empty()) return Code::out_of_resources;
    std::ranges::copy(users, *agents);
    return give<u32>(count, users.size());
  });
}

HSA_API Code hsa_amd_pointer_info_set_userdata(const void* address, void* data) {
  return api_call([&](Runtime& runtime) {
    return runtime.memory.with_block(address_of(address), [&](Block* block) {
      return block != nullptr ? give<void*>(&block->user_data, data) : Code::invalid_argument;
    });
  });
}

// Memory that may migrate is as near to every device as to the host, so advice is only remembered.
HSA_API Code hsa_amd_svm_attributes_set(const void* address, std::size_t size, const Advice* list,
                                        std::size_t count) {
  return api_call([&](Runtime& runtime) { return advise(runtime, address, size, {list, count}); });
}

HSA_API Code hsa_amd_svm_attributes_get(const void* address, std::size_t size, Advice* list,
                                        std::size_t count) {
  return api_call([&](Runtime& runtime) {
    constexpr u64 mixed_coherence = 2;
    for (auto& [attribute, value] : std::span(list, count)) {
      const auto kept = [&](u64 key) {
        return runtime.advice.get(address_of(address), address_of(address) + size, key);
      };
      if (attribute == Advice::ask_access) {
        attribute = std::max(kept(value).value_or(Advice::no_access), Advice::accessible);
      } else {
        value = kept(attribute).value_or(attribute == Advice::coherence ? mixed_coherence : 0);
      }
    }
    return Code::success;
  });
}

HSA_API Code hsa_amd_svm_prefetch_async(const void* address, std::size_t size, Agent* handle,
                                        u32 count, const Signal* const* after, Signal* done) {
  return agent_call(handle, [&](Runtime& runtime, Agent& agent) -> Reply {
    TRY(advise(runtime, address, size,
               std::array{Advice{Advice::prefetched_to, address_of(&agent)}}));
    return runtime.run_on_engine(agent, 0, {after, count}, done, [] {});
  });
}

}  // namespace wavekiln::hsa
