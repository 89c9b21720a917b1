// Most of a kernel's first instructions make addresses from the work-item's id, so their results
// count up evenly across the wave. Translation follows which VGPRs hold such a progression, and
// with what stride. An instruction on them runs for the first lane alone, a load or store knows its
// pattern, and a row is written only if some other instruction names it.
//
// A block is translated for what is known on entry. Where a guess fails at run time, as when EXEC
// is not full, the wave retreats: it writes its rows, and goes on in code that assumes nothing.
#pragma once

#include <compare>
#include <cstddef>
#include <optional>

#include "emu/exec/step.h"

namespace wavekiln::emu {

// A bit for each of the VGPRs that are followed.
using VgprSet = u64;

constexpr VgprSet vgprs_in(Row first, unsigned count = 1) {
  const unsigned number = first - row::first_vgpr;
  return number < followed_vgprs ? ((VgprSet{1} << count) - 1) << number : 0;
}

// Lane l of a known VGPR holds its first lane's value + l * stride, and all lanes agree in the top
// bit. So it is a progression as a signed number too, and it does not wrap.
struct Progressions {
  static constexpr u32 widest_stride = 1 << 22;

  VgprSet known = 0;
  VgprSet unwritten = 0;  // Of those, the ones whose rows hold something else.
  std::array<u32, followed_vgprs> strides{};

  // v0 counts up by one.
  static Progressions of_ids() { return {.known = 1, .strides = {1}}; }

  // Without one, nothing is followed any longer.
  [[nodiscard]] bool has_stride() const { return strides != decltype(strides){}; }
  [[nodiscard]] std::optional<u32> stride_of(Row row) const;
  // As a 32-bit number, or with the next row as a 64-bit one.
  [[nodiscard]] std::optional<u32> stride_of(Row low, unsigned dwords) const;

  void set(Row row, u32 stride);
  void forget(VgprSet vgprs);

  auto operator<=>(const Progressions&) const = default;
};

// What the instruction that is being translated does to rows.
struct RowUse {
  VgprSet named = 0;
  VgprSet changed = 0;
};

// Where the first lane of a known VGPR is kept.
constexpr u16 first_lane_slot(Row row) {
  return row == row::zero ? slot::zero : slot::first_lanes + row - row::first_vgpr;
}

// What a step needs to give up, and have its instruction done in the ordinary way.
struct Retreat {
  Progressions known;
  u64 pc;
};

[[gnu::cold]] const Step* retreat(Wave& wave, const Step& step, const Retreat& plan);

class Emitter;

Retreat plan_retreat(Emitter& emitter);
// In place of a block.
void emit_retreat(Emitter& emitter);
// After lowering an instruction whose steps begin at `first_step`: writes the rows that it names
// before it, and forgets those that it changes.
void settle_progressions(Emitter& emitter, std::ptrdiff_t first_step);

}  // namespace wavekiln::emu
