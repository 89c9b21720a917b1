// What image instructions share with those of ray tracing.
//
// One of them may read many places for each lane, so a single micro-op does all its work. A locator
// for each of those places comes first, only for observers. With none, a pass drops them.
#pragma once

#include "emu/interpreter/guard.h"
#include "emu/interpreter/locate.h"
#include "emu/lower/rows.h"
#include "emu/texture/bit_fields.h"
#include "support/text.h"

namespace wavekiln::emu {

// Before GFX10 the resource says how many VGPRs the address has.
inline constexpr Behaviour locating_texels = locating_in(isa::Space::image, state::any_vgpr);
inline constexpr Behaviour reading_texels{OpKind::transfer, state::memory | state::any_vgpr};

template <auto Body>
void refusing_unsupported(Wave& wave, const Step& step) try {
  Body(wave, step);
} catch (const tex::Unsupported& it) {
  throw Fault{.status = Status::not_supported,
              .rule = "unsupported-instruction",
              .what = cat("uses ", it.what, ", which the emulator does not implement"),
              .fix = "change the descriptor, or run the kernel on a card",
              .address = step.address};
}

template <auto Body, Behaviour Does>
inline constexpr Primitive in_texture_unit{name_in_source<Body>(), Does,
                                           on_any_host<refusing_unsupported<Body>>};

// Fills in Wave::access. `address_of` gives zero for a lane that accesses nothing.
inline void locate_lanes(Wave& wave, const Step& step, unsigned bytes, auto address_of) {
  Access& access = wave.access;
  LaneMask located = 0;
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    access.address[lane] = address_of(lane);
    if (access.address[lane] == 0) return;
    require_region(wave, step, access.address[lane], bytes, lane);
    located |= LaneMask{1} << lane;
  });
  access.pattern = located == wave.exec() ? Access::Pattern::scattered : Access::Pattern::irregular;
  access.swizzled = 0;
  access.in_range.fill(located);
  access.element_bytes = located != 0 ? bytes : 0;
}

// A step whose faults say how many bytes were wanted.
inline Step of_size(Step step, unsigned bytes) {
  step.bytes = bytes;
  return step;
}

// As many as the step's offset says.
struct CopyWholeRows {
  static void run(auto batch, Wave& wave, const Step& step) {
    for (i32 index = 0; index < step.offset; ++index) {
      const Lanes& from = wave.rows[step.src[0] + index];
      Lanes& to = wave.rows[step.dst + index];
      for_each_lane_of(wave, batch, [&](unsigned lane) { to[lane] = from[lane]; });
    }
  }
};

// The instruction's addresses as neighbouring rows.
inline Place address_rows(Emitter& emitter) {
  isa::Instruction one = emitter.instruction();
  const unsigned count = one.address_count;
  const auto row_of = [&](unsigned index) {
    one[Field::vaddr].value = one.addresses[index];
    return emitter.for_part(one, emitter.mode()).vgpr(Field::vaddr);
  };
  const Row first = row_of(0);
  bool are_neighbours = true;
  for (unsigned index = 1; index < count; ++index) are_neighbours &= row_of(index) == first + index;
  if (are_neighbours) return rows(first, count);
  const Row copy = emitter.temporary(count);
  for (unsigned index = 0, run = 1; index < count; index += std::exchange(run, 1)) {
    while (index + run < count && row_of(index + run) == row_of(index) + run) ++run;
    emitter.emit(vectorised<CopyWholeRows>, {.dst = rows(copy + index, run),
                                             .src = {rows(row_of(index), run)},
                                             .obeys_exec = false,
                                             .offset = static_cast<i32>(run)});
  }
  return rows(copy, count);
}

}  // namespace wavekiln::emu
