// A wave's side of memory: what it may reach, and the access that it is making.
#pragma once

#include "emu/interpreter/register_file.h"
#include "emu/memory/device_memory.h"

namespace wavekiln::emu {

// Where a memory instruction's lanes point. One step finds and checks this, and another moves data.
struct Access {
  enum class Pattern : u8 {
    uniform,      // Every active lane at `first`.
    contiguous,   // All the wave's lanes, one after another from `first`.
    interleaved,  // Scratch at one offset: dword d of lane l is at first + 4 * (lanes * d + l).
    scattered,    // Each active lane at its own address.
    irregular,    // As scattered, but also going by `swizzled` and `in_range`.
  };

  alignas(64) std::array<u64, row_lanes> address;
  // A wide scattered store passes through here, so that vectors can sort its rows into lanes.
  std::array<std::byte, std::size_t{16} * row_lanes> packed;
  std::byte* first;
  LaneMask swizzled;                 // Lanes whose dwords are `dword_stride` apart.
  std::array<LaneMask, 4> in_range;  // For each dword. Others read as zero and are not written.
  u32 dword_stride;
  Pattern pattern;
  u8 element_bytes;  // Of a formatted access, whose size is known only when it runs.
};

inline constexpr unsigned remembered_region_count = 127;

// For the instruction at that address. Scalar loads mostly read the kernel's arguments, so they
// share a few hints, which they keep from all other accesses.
constexpr u8 region_hint_for(u32 address, bool is_scalar) {
  constexpr unsigned for_scalars = 8;
  return is_scalar ? address / 8 % for_scalars
                   : for_scalars + address / 8 % (remembered_region_count - for_scalars);
}

struct WaveMemory {
  const DeviceMemory* device;
  // What the wave may reach besides the device's allocations.
  Region arguments;
  Region queue;  // It holds the dispatch packet too.
  Region scratch;
  Region lds;

  // These spare the address space's lock.
  std::array<Region, remembered_region_count> remembered_regions;  // By Step::region_hint.
  std::array<Region, 8> known_regions;                             // The latest first.

  std::array<u64, remembered_region_count> last_addresses;  // For prefetching.
  bool saw_host_memory;
};

}  // namespace wavekiln::emu
