#include "emu/interpreter/guard.h"

#include <algorithm>

#include "emu/ir/fault.h"
#include "emu/memory/aperture.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

constexpr u64 nearby_bytes = u64{1} << 24;

std::string describe(const Step& step) {
  return cat(step.is_store ? "wrote " : "read ", count_of(step.bytes, "byte"));
}

[[noreturn]] void illegal_address(const Step& step, unsigned lane, std::string what,
                                  std::string fix, std::optional<WildAccess> wild = {}) {
  throw Fault{Status::illegal_address,
              "illegal-address",
              std::move(what),
              std::move(fix),
              step.address,
              lane,
              "",
              std::move(wild)};
}

std::optional<Region> region_of(const WaveMemory& memory, u64 address) {
  for (const Region& own : {memory.arguments, memory.queue, memory.scratch}) {
    if (own.holds(address, 1)) return own;
  }
  return memory.device->region_for_kernel(address);
}

}  // namespace

const Region* look_up_region(Wave& wave, const Step& step, u64 address, u64 size) {
  auto& known = wave.memory.known_regions;
  auto* region = std::ranges::find_if(known, [&](Region& it) { return it.holds(address, 1); });
  if (region == known.end()) {
    const auto found = region_of(wave.memory, address);
    if (!found || !found->holds(address, 1)) return nullptr;
    wave.memory.saw_host_memory |= found->is_shared_with_host;
    std::shift_right(known.begin(), known.end(), 1);
    *(region = known.data()) = *found;
  }
  if (!region->holds(address, size) || (step.is_store && !region->is_writable)) return nullptr;
  return &(wave.memory.remembered_regions[step.region_hint] = *region);
}

void refuse_access(const Wave& wave, const Step& step, u64 address, unsigned lane) {
  if (address >> 32 == printf_buffer_aperture) {
    throw Fault{Status::not_supported,
                "unsupported-feature",
                "uses buffered printf (hidden_printf_buffer), which the emulator does not provide",
                "use HIP's usual printf, with -mprintf-kind=hostcall",
                step.address,
                lane};
  }

  const std::string what = cat(describe(step), " at ", hex(address));
  const WildAccess wild{address, describe(step)};
  const auto region = region_of(wave.memory, address);
  if (region && region->holds(address, step.bytes)) {
    illegal_address(step, lane, what + ", which is read-only",
                    "do not write to constants, code or kernel arguments");
  }
  if (region && address - region->base < region->size + nearby_bytes) {
    illegal_address(step, lane,
                    cat(what, ", past the end of the allocation at ", hex(region->base),
                        " (offset ", address - region->base, ')'),
                    "check the index, and the size of the buffer", wild);
  }
  illegal_address(step, lane, what + ", which is in no allocation",
                  address < page_bytes
                      ? "check for a null pointer, and the order of the arguments"
                      : "pass only device memory that has not been freed, and check the index",
                  wild);
}

void refuse_scratch(const Wave& wave, const Step& step, u32 offset, unsigned lane) {
  illegal_address(step, lane,
                  cat(describe(step), " at private offset ", hex(offset), ", outside its ",
                      wave.memory.scratch.size / wave.lane_count(), " bytes of scratch"),
                  "check indices into private arrays, the depth of recursion, and "
                  ".amdhsa_private_segment_fixed_size; in HIP, hipLimitStackSize gives more stack");
}

void refuse_atomic(const Step& step, std::string_view where, unsigned lane) {
  illegal_address(step, lane, cat("did an atomic of ", step.bytes, " bytes ", where),
                  "keep the variable in global memory or LDS, aligned to its size");
}

}  // namespace wavekiln::emu
