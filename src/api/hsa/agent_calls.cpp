// Asking about the host and the devices.
#include "api/hsa/extensions.h"
#include "support/host.h"

namespace wavekiln::hsa {
namespace {

constexpr u32 most_workitems = 1024;
constexpr u32 rounds_to_nearest = 2;
constexpr std::size_t name_bytes = 64;

// The host has none of these, and gives zeros.
struct GpuFacts {
  u32 wave_size, workgroup_size, grid_size, barriers, queues, least_packets, most_packets;
  u32 waves_per_unit, simds_per_unit, pci_address, copy_engines;
};

GpuFacts facts_of(const Gpu& gpu) {
  const DeviceModel& model = gpu.model;
  return {.wave_size = model.wave_size(),
          .workgroup_size = most_workitems,
          .grid_size = UINT32_MAX,
          .barriers = 32,
          .queues = 128,
          .least_packets = Queue::least_packets,
          .most_packets = Queue::most_packets,
          .waves_per_unit = model.simds_per_compute_unit() * model.processor().waves_per_simd(),
          .simds_per_unit = model.simds_per_compute_unit(),
          .pci_address = gpu.identity.pci_bus() << 8,
          .copy_engines = static_cast<u32>(gpu.copy_engines.size())};
}

template <class T>
Code give_three(void* out, u32 value) {
  const auto each = static_cast<T>(value);
  return give<std::array<T, 3>>(out, {each, each, each});
}

// hsa_agent_info_t.
Reply standard_attribute(const Agent& agent, const Card& card, const GpuFacts& facts, u32 attribute,
                         void* out) {
  const Gpu* gpu = agent.gpu.get();
  const auto [l1, l2, l3] = card.cache_kib;
  switch (attribute) {
    case 0:
      return give_text(out, name_bytes, gpu != nullptr ? gpu->model.processor().name : "host");
    case 1: return give_text(out, name_bytes, gpu != nullptr ? "AMD" : "CPU");
    case 2:                                                  // It dispatches kernels,
    case 17: return give<u32>(out, gpu != nullptr ? 1 : 0);  // and is a GPU.
    case 3: return give<u32>(out, 1);                        // Addresses have 64 bits.
    case 4: return give<u32>(out, gpu != nullptr ? 0 : 1);   // The base profile, or the full one.
    case 5:
    case 23: return give<u32>(out, rounds_to_nearest);
    case 6: return give<u32>(out, facts.wave_size);
    case 7: return give_three<u16>(out, facts.workgroup_size);
    case 8: return give<u32>(out, facts.workgroup_size);
    case 9: return give_three<u32>(out, facts.grid_size);
    case 10: return give<u32>(out, facts.grid_size);
    case 11: return give<u32>(out, facts.barriers);
    case 12: return give<u32>(out, facts.queues);
    case 13: return give<u32>(out, facts.least_packets);
    case 14: return give<u32>(out, facts.most_packets);
    case 15: return give<u32>(out, 0);  // Its queues take several producers.
    case 16: return give<u32>(out, agent.node);
    case 18: return give<std::array<u32, 4>>(out, {l1 << 10, l2 << 10, l3 << 10, 0});
    case 19: return give<const Gpu*>(out, gpu);  // The handle of its instruction set.
    case 20: return give<decltype(extension_bits())>(out, extension_bits());
    case 21:
    case 22: return give<u16>(out, 1);                // HSA 1.1.
    case 24: return give<bool>(out, gpu != nullptr);  // Halves are fast.
    default: return unknown_attribute("agent", attribute);
  }
}

// hsa_amd_agent_info_t.
Reply amd_attribute(Runtime& runtime, const Agent& agent, const Card& card, const GpuFacts& facts,
                    u32 attribute, void* out) {
  const Gpu* gpu = agent.gpu.get();
  constexpr std::size_t uuid_bytes = 21;
  switch (attribute) {
    case 0xa000: return give<u32>(out, card.pci_id);
    case 0xa001: return give<u32>(out, 64);  // The bytes in a cache line.
    case 0xa002:
    case 0xa014: return give<u32>(out, card.compute_units);
    case 0xa003: return give<u32>(out, card.clock_mhz);
    case 0xa004:
    case 0xa112: return give<u32>(out, agent.node);
    case 0xa006: return give<u32>(out, facts.pci_address);
    case 0xa007: return give<u32>(out, card.memory_bus_bits);
    case 0xa008: return give<u32>(out, card.memory_clock_mhz);
    case 0xa009: return give_text(out, name_bytes, gpu != nullptr ? gpu->model.product() : "host");
    case 0xa00a: return give<u32>(out, facts.waves_per_unit);
    case 0xa00b: return give<u32>(out, facts.simds_per_unit);
    case 0xa00c: return give<u32>(out, card.shader_engines);
    case 0xa00d: return give<u32>(out, gpu != nullptr && gpu->model.processor().is_rdna() ? 2 : 1);
    case 0xa00e: return give<std::array<u64, 2>>(out, {});  // No cache needs flushing by hand.
    case 0xa010: return give<bool>(out, gpu != nullptr);    // It has cooperative queues.
    case 0xa011:
      return give_text(out, uuid_bytes, gpu != nullptr ? gpu->identity.uuid() : "CPU-XX");
    case 0xa013: return give<bool>(out, gpu == nullptr);  // The host reaches its memory directly.
    case 0xa015: return give<u64>(out, gpu != nullptr ? gpu->memory().free_bytes() : 0);
    case 0xa016: return give<u64>(out, 100'000'000);  // Of s_memrealtime, in hertz.
    case 0xa10a: return give<u32>(out, facts.copy_engines);
    case 0xa111: return give<u32>(out, card.dies);
    case 0xa113: return give<Agent*>(out, &runtime.host());
    case 0xa114: return give<u64>(out, card.shares_host_memory ? 1 : 0);
    case 0xa115:
      return give<u64>(out, 0);  // It takes no extended packets.
    // It has no watch points, PCI domain, revision, family, firmware, xGMI engines or IOMMU.
    case 0xa005:
    case 0xa00f:
    case 0xa012:
    case 0xa107:
    case 0xa108:
    case 0xa109:
    case 0xa10b:
    case 0xa110: return give<u32>(out, 0);
    default: return unknown_attribute("agent", attribute);
  }
}

// An instruction set's handle is that of a device which has it.
template <class Body>
Code isa_call(const Gpu* isa, Body body, const char* function = __builtin_FUNCTION()) {
  return api_call(
      [&](Runtime& runtime) -> Reply {
        const auto is_it = [&](const Agent& agent) { return agent.gpu && agent.gpu.get() == isa; };
        return std::ranges::any_of(runtime.agents, is_it) ? Reply(body()) : Code::invalid_isa;
      },
      function);
}

}  // namespace

HSA_API Code hsa_iterate_agents(Code (*visit)(Agent*, void*), void* data) {
  return api_call([&](Runtime& runtime) {
    if (visit == nullptr) return Code::invalid_argument;
    return for_each(runtime.agents, [&](Agent& agent) { return visit(&agent, data); });
  });
}

HSA_API Code hsa_agent_get_info(const Agent* handle, u32 attribute, void* out) {
  return agent_call(handle, [&](Runtime& runtime, const Agent& agent) {
    const Card card = agent.gpu ? agent.gpu->model.card : Card{.compute_units = usable_cores()};
    const GpuFacts facts = agent.gpu ? facts_of(*agent.gpu) : GpuFacts();
    if (attribute >> 12 == 3) return image_attribute(agent, attribute, out);
    return attribute < 0xa000 ? standard_attribute(agent, card, facts, attribute, out)
                              : amd_attribute(runtime, agent, card, facts, attribute, out);
  });
}

HSA_API Code hsa_agent_iterate_isas(const Agent* handle, Code (*visit)(const Gpu*, void*),
                                    void* data) {
  return agent_call(handle, [&](Runtime&, const Agent& agent) {
    if (visit == nullptr) return Code::invalid_argument;
    return agent.gpu ? visit(agent.gpu.get(), data) : Code::success;
  });
}

HSA_API Code hsa_isa_from_name(const char* name, const Gpu** isa) {
  return api_call([&](Runtime& runtime) {
    if (name == nullptr) return Code::invalid_argument;
    const Result<TargetId> target = TargetId::parse_after_triple(name);
    for (const Agent& agent : runtime.agents) {
      if (agent.gpu && target && agent.gpu->model.target.runs(target.value()))
        return give<const Gpu*>(isa, agent.gpu.get());
    }
    return Code::invalid_isa_name;
  });
}

HSA_API Code hsa_isa_get_info_alt(const Gpu* isa, u32 attribute, void* out) {
  return isa_call(isa, [&]() -> Reply {
    const GpuFacts facts = facts_of(*isa);
    switch (attribute) {
      case 0: return give<u32>(out, isa->isa.size() + 1);
      case 1: return give_text(out, isa->isa.size() + 1, isa->isa);
      case 2: return give<u32>(out, 1);  // Calling conventions.
      case 3: return give<u32>(out, facts.wave_size);
      case 4: return give<u32>(out, facts.waves_per_unit);
      case 5: return give<std::array<bool, 2>>(out, {false, true});  // Addresses have 64 bits.
      case 6: return give<std::array<bool, 2>>(out, {true, false});  // The base profile.
      case 7:
      case 8: return give<std::array<bool, 3>>(out, {false, false, true});  // Rounding modes.
      case 9: return give<bool>(out, true);                                 // Halves are fast.
      case 12: return give_three<u16>(out, facts.workgroup_size);
      case 13: return give<u32>(out, facts.workgroup_size);
      case 14: return give_three<u32>(out, facts.grid_size);
      case 16: return give<u64>(out, UINT64_MAX);
      case 17: return give<u32>(out, facts.barriers);
      default: return unknown_attribute("instruction set", attribute);
    }
  });
}

HSA_API Code hsa_isa_get_info(const Gpu* isa, u32 attribute, u32 /*convention*/, void* out) {
  return hsa_isa_get_info_alt(isa, attribute, out);
}

// All memory is coherent, which serves a program that does not count on it too.
HSA_API Code hsa_amd_coherency_set_type(const Agent* agent, u32 type) {
  return agent_call(
      agent, [&](Runtime&, Agent&) { return type <= 1 ? Code::success : Code::invalid_argument; });
}

HSA_API Code hsa_amd_coherency_get_type(const Agent* agent, u32* type) {
  return agent_call(agent, [&](Runtime&, Agent&) { return give<u32>(type, 0); });
}

}  // namespace wavekiln::hsa
