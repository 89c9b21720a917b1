#include "api/hsa/runtime.h"

namespace wavekiln::hsa {
namespace {

using emu::address_of;

// hsa_pitched_ptr_t and hsa_dim3_t.
struct Pitched {
  std::byte* base;
  u64 pitch;
  u64 slice;

  [[nodiscard]] std::byte* at(const Dim3& corner, u64 y, u64 z) const {
    return base + (corner.z + z) * slice + (corner.y + y) * pitch + corner.x;
  }
};

// A card's engine would fault.
Result<> check_inside(Runtime& runtime, const void* start, u64 size) {
  return runtime.memory.with_block(address_of(start), [&](const Block* block) -> Result<> {
    if (start != nullptr &&
        (block == nullptr || block->kind != Block::Kind::allocated ||
         fits(address_of(start) - block->base, size, align_up(block->size, emu::page_bytes))))
      return {};
    const Diagnostic refusal{Status::invalid_argument, "out-of-range",
                             cat("a copy or fill of ", count_of(size, "byte"), " at ",
                                 hex(address_of(start)), " is not within an allocation"),
                             "check the address and the size"};
    note_refused_access(refusal);
    return refusal;
  });
}

}  // namespace

void move_bytes(void* to, const void* from, u64 size) {
  if (auto* observer = observe::Observer::get())
    observer->allocations.note_copy(address_of(to), address_of(from), size);
  std::memmove(to, from, size);
}

HSA_API Code hsa_memory_copy(void* to, const void* from, std::size_t size) {
  return api_call([&](Runtime& runtime) -> Reply {
    TRY(check_inside(runtime, to, size));
    TRY(check_inside(runtime, from, size));
    move_bytes(to, from, size);
    return Code::success;
  });
}

HSA_API Code hsa_amd_memory_fill(u32* to, u32 value, std::size_t count) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (address_of(to) % sizeof value != 0) return Code::invalid_argument;
    TRY(check_inside(runtime, to, count * sizeof value));
    note_shared(to, count * sizeof value);
    std::fill_n(to, count, value);
    return Code::success;
  });
}

HSA_API Code hsa_amd_memory_async_copy_on_engine(void* to, Agent* to_agent, const void* from,
                                                 Agent* from_agent, std::size_t size, u32 count,
                                                 const Signal* const* after, Signal* done,
                                                 u32 engine_bit, bool /*insists_on_engine*/) {
  return api_call([&](Runtime& runtime) -> Reply {
    if (done == nullptr) return Code::invalid_signal;
    TRY(runtime.agent(to_agent));
    TRY(check_inside(runtime, to, size));
    TRY(check_inside(runtime, from, size));
    return runtime.run_on_engine(TRY(runtime.agent(from_agent))->gpu ? *from_agent : *to_agent,
                                 engine_bit > 1 ? 1 : 0, {after, count}, done,
                                 [=] { move_bytes(to, from, size); });
  });
}

HSA_API Code hsa_amd_memory_copy_engine_status(Agent* to, Agent* from, u32* engine_bits) {
  return api_call([&](Runtime& runtime) -> Reply {
    TRY(runtime.agent(to));
    return give<u32>(engine_bits, TRY(runtime.agent(from))->gpu ? 2 : 1);
  });
}

HSA_API Code hsa_amd_memory_async_copy(void* to, Agent* to_agent, const void* from,
                                       Agent* from_agent, std::size_t size, u32 count,
                                       const Signal* const* after, Signal* done) {
  u32 engine_bit = 0;
  const Code code = hsa_amd_memory_copy_engine_status(to_agent, from_agent, &engine_bit);
  if (code != Code::success) return code;
  return hsa_amd_memory_async_copy_on_engine(to, to_agent, from, from_agent, size, count, after,
                                             done, engine_bit, false);
}

HSA_API Code hsa_amd_memory_async_copy_rect(const Pitched* to, const Dim3* to_corner,
                                            const Pitched* from, const Dim3* from_corner,
                                            const Dim3* extent, Agent* handle, u32 direction,
                                            u32 count, const Signal* const* after, Signal* done) {
  return agent_call(handle, [&](Runtime& runtime, Agent& agent) -> Reply {
    if (!to || !to_corner || !from || !from_corner || !extent) return Code::invalid_argument;
    const auto [x, y, z] = *extent;
    const auto check_end = [&](const Pitched& end, const Dim3& corner) {
      const std::byte* first = end.at(corner, 0, 0);
      return check_inside(runtime, first, end.at(corner, y - 1, z - 1) + x - first);
    };
    if (x != 0 && y != 0 && z != 0) {
      TRY(check_end(*to, *to_corner));
      TRY(check_end(*from, *from_corner));
    }
    constexpr u32 host_to_device = 1;
    return runtime.run_on_engine(
        agent, direction > host_to_device ? 1 : 0, {after, count}, done,
        [=, to = *to, from = *from, to_corner = *to_corner, from_corner = *from_corner] {
          for (u64 slice = 0; slice < z; ++slice) {
            for (u64 row = 0; row < y; ++row)
              move_bytes(to.at(to_corner, row, slice), from.at(from_corner, row, slice), x);
          }
        });
  });
}

}  // namespace wavekiln::hsa
