// The first micro-op of a vector memory instruction, its *locator*: work out each lane's address,
// check it, and fill in Wave::access. There is one for each way of addressing, and any of them may
// be followed by any load, store or atomic.
//
// Most accesses are uniform or contiguous across the wave. Seeing that takes a few vector compares,
// and then one bounds check serves all the lanes.
#pragma once

#include <utility>

#include "emu/interpreter/handler.h"

namespace wavekiln::emu {

inline constexpr Scalar no_lds_limit = constant(UINT32_MAX);

constexpr Behaviour locating_in(isa::Space space, State reads = 0) {
  return {OpKind::locate, reads, state::access, space};
}

// All of them use Step::bytes, is_store and offset.

// scalar[0] + the 64-bit number in rows src[0] and src[1].
extern const Primitive locate_global;
// Rows src[0] and src[1], in any aperture. FLAT_SCRATCH is scalar[1].
extern const Primitive locate_flat;
// The same on GCN 3, whose FLAT_SCRATCH is not an address.
extern const Primitive locate_flat_by_scratch_offset;
// The same where an address in scratch names a wave and a lane.
extern const Primitive locate_flat_with_global_scratch;
// scalar[0] + row src[0], in the scratch at scalar[1].
extern const Primitive locate_scratch;
// Row src[0], in the first scalar[1] bytes.
extern const Primitive locate_lds;
// The resource in slots src[2], with scalar[0] as soffset, row src[0] as the offset and
// row src[1] as the index.
extern const Primitive locate_in_buffer;
// The same for an instruction that converts.
extern const Handlers locate_element;

inline constexpr u64 prefetch_distance = 3;  // In strides.
inline constexpr u32 cache_line_bytes = 64;

// To the host all kernels' accesses are one instruction, so it cannot see their strides. A prefetch
// from a wrong address does no harm.
[[gnu::always_inline]] inline void prefetch_ahead(Wave& wave, const Step& step, u64 first,
                                                  u64 size) {
  const u64 stride = first - std::exchange(wave.memory.last_addresses[step.region_hint], first);
  for (u64 offset = 0; offset < size; offset += cache_line_bytes)
    __builtin_prefetch(pointer_to(first + prefetch_distance * stride + offset));
}

// The distance from a lane's address to its byte number `index`, when its dwords are apart.
constexpr u64 swizzled_distance(u64 address, unsigned index, u32 dword_stride) {
  return index + (address % 4 + index) / 4 * (dword_stride - 4);
}

}  // namespace wavekiln::emu
