#pragma once

#include <array>
#include <span>

#include "emu/exec/mode.h"
#include "emu/exec/step.h"
#include "emu/memory/address_space.h"
#include "target/processor.h"

namespace wavekiln::emu {

class GlobalWaveSync;
class HostServices;
class Program;
struct MatrixUnit;
struct ObservedWave;

// A wave of 32 has rows of this length too. Whatever their upper halves hold is never looked at.
inline constexpr unsigned row_lanes = 64;
inline constexpr unsigned remembered_region_count = 31;

using LaneMask = u64;
inline constexpr LaneMask all_lanes = ~LaneMask{0};

// One register across the wave, contiguous so that an instruction is a few host vector operations.
struct alignas(64) Lanes : std::array<u32, row_lanes> {};

// Where a memory instruction's lanes point. One step finds and checks this; the next moves data.
struct Access {
  enum class Pattern : u8 {
    uniform,      // Every active lane at `first`.
    contiguous,   // All the wave's lanes, one after another from `first`.
    interleaved,  // Scratch at one offset: dword d of lane l is at first + 4 * (lanes * d + l).
    scattered,    // Each active lane at its own address.
    irregular,    // As scattered, but also going by `swizzled` and `in_range`.
  };

  alignas(64) std::array<u64, row_lanes> address;
  // Wide scattered data passes through here, so that vectors can sort its dwords into rows.
  std::array<std::byte, std::size_t{16} * row_lanes> packed;
  std::byte* first;
  LaneMask swizzled;                 // Lanes whose dwords are `dword_stride` apart.
  std::array<LaneMask, 4> in_range;  // For each dword. Others read as zero and are not written.
  u32 dword_stride;
  Pattern pattern;
};

// What a wave may reach besides the device's allocations.
struct WaveMemory {
  const AddressSpace* device = nullptr;
  Region launch_data;  // The dispatch packet and the arguments.
  Region scratch;      // This wave's own.
  Region lds;
};

// How a wave starts, which but for the id is the same in every workgroup of a launch.
struct WaveStart {
  std::array<Lanes, 3> vgprs;
  std::array<u32, slot::end_of_file> slots;
  u64 flat_scratch;
  const Step* entry;
  Mode mode;
  unsigned given_rows;
  unsigned rows;
  std::array<u16, 3> group_id_slots;
  bool has_ids_in_ttmps;
};

inline u16 flat_scratch_slot(const Processor& processor) {
  return processor.is_rdna() ? slot::hidden_flat_scratch : slot::flat_scratch;
}

// What a wave last did with LDS, since the last barrier.
enum class LdsUse : u8 { none, reading, writing };

struct Wave {
  enum class State : u8 { ready, at_barrier, finished };

  // In this order, so that the slots and the lowest VGPRs differ in their low 12 address bits.
  std::array<u32, slot::count> slots;
  std::array<Lanes, row::count> rows;
  Access access;
  std::array<Region, remembered_region_count> remembered_regions;  // By Step::region_hint.
  std::array<u64, remembered_region_count> last_addresses;
  std::array<Region, 8> known_regions;  // The latest first. They spare the device's lock.
  WaveMemory memory;
  WaveStart start;

  const Processor* processor;
  Program* program;
  MatrixUnit* matrix_unit;
  std::span<const Wave> group;
  HostServices* host;
  GlobalWaveSync* global_sync;  // Null unless the launch is cooperative.
  // Copies staged rows into the step's destination, in the active lanes.
  void (*merge)(Wave&, const Step&, unsigned row_count);
  const Step* resume_at;
  Mode mode;
  i32 branches_left;  // Until it yields to the other waves.
  u32 barriers_signalled;
  u32 barriers_awaited;
  State state;
  bool is_wave32;
  u8 number;      // Within its workgroup.
  bool polled;    // It did something that waiting for another wave would involve.
  bool gave_way;  // It paused only to let the other waves catch up.
  LdsUse lds_use;
  bool saw_host_memory;
  ObservedWave* observed;  // An observer's own state, of a type that it defines.

  template <class T>
  [[nodiscard]] T get(u16 slot) const {
    return load<T>(&slots[slot]);
  }

  template <class T>
  void set(u16 slot, T value) {
    store(&slots[slot], value);
  }

  template <class T>
  [[nodiscard]] T read(const Scalar& scalar) const {
    using Whole = std::conditional_t<sizeof(T) == 8, u64, u32>;
    return from_bits<T>(get<Whole>(scalar.slot) | scalar.constant);
  }

  [[nodiscard]] unsigned lane_count() const { return is_wave32 ? 32 : 64; }
  [[nodiscard]] LaneMask lanes() const { return get<LaneMask>(slot::wave_lanes); }
  [[nodiscard]] LaneMask exec() const { return get<LaneMask>(slot::exec) & lanes(); }
  [[nodiscard]] bool is_all_active() const { return (~get<LaneMask>(slot::exec) & lanes()) == 0; }

  // As on a card, a barrier does not wait for waves that have ended.
  [[nodiscard]] u32 completed_barriers() const {
    u32 completed = UINT32_MAX;
    for (const Wave& wave : group) {
      if (wave.state != State::finished) completed = std::min(completed, wave.barriers_signalled);
    }
    return completed;
  }

  // In a wave of 32, a mask is one SGPR.
  void set_mask(u16 slot, LaneMask mask) {
    is_wave32 ? set(slot, static_cast<u32>(mask)) : set(slot, mask);
  }
};

template <class Function>
[[gnu::always_inline]] inline void for_each_lane_in(LaneMask lanes, Function function) {
  for (; lanes != 0; lanes &= lanes - 1) function(static_cast<unsigned>(std::countr_zero(lanes)));
}

constexpr bool has_lane(LaneMask lanes, unsigned lane) { return ((lanes >> lane) & 1) != 0; }

constexpr LaneMask first_lanes(unsigned count) { return all_lanes >> (row_lanes - count); }

// Lane 0 if none is active.
constexpr unsigned first_lane(LaneMask lanes) { return std::countr_zero(lanes) % row_lanes; }

}  // namespace wavekiln::emu
