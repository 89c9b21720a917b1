#include "emu/exec/progressions.h"

#include <algorithm>

#include "emu/exec/control_flow.h"
#include "emu/exec/program.h"

namespace wavekiln::emu {
namespace {

[[gnu::always_inline]] inline void spread(auto batch, Wave& wave, Row row, u32 stride) {
  const u32 first = wave.get<u32>(first_lane_slot(row));
  Lanes& lanes = wave.rows[row];
  for_each_lane(batch, [&](unsigned lane) { lanes[lane] = first + lane * stride; });
}

struct Spread {
  static void run(auto batch, Wave& wave, const Step& step) {
    spread(batch, wave, step.dst, step.offset);
  }
};

void emit_rows(Emitter& emitter, VgprSet wanted) {
  Progressions& known = emitter.translation().known;
  for_each_lane_in(wanted & known.unwritten, [&](unsigned number) {
    emitter.emit(vectorised<Spread>, {.offset = from_bits<i32>(known.strides[number]),
                                      .dst = static_cast<Row>(row::first_vgpr + number)});
  });
  emitter.translation().written |= wanted & known.unwritten;
  known.unwritten &= ~wanted;
}

const Step* always_retreat(Wave& wave, const Step& step) {
  return retreat(wave, step, step.kept<Retreat>());
}

}  // namespace

std::optional<u32> Progressions::stride_of(Row row) const {
  if (row == row::zero) return 0;
  return (known & vgprs_in(row)) != 0 ? std::optional(strides[row - row::first_vgpr])
                                      : std::nullopt;
}

std::optional<u32> Progressions::stride_of(Row low, unsigned dwords) const {
  return dwords == 1 || stride_of(low + 1) == 0 ? stride_of(low) : std::nullopt;
}

void Progressions::set(Row row, u32 stride) {
  known |= vgprs_in(row);
  unwritten |= vgprs_in(row);
  strides[row - row::first_vgpr] = stride;
}

void Progressions::forget(VgprSet vgprs) {
  for_each_lane_in(vgprs & known, [&](unsigned number) { strides[number] = 0; });
  known &= ~vgprs;
  unwritten &= ~vgprs;
}

const Step* retreat(Wave& wave, const Step& step, const Retreat& plan) {
  for_each_lane_in(plan.known.unwritten, [&](unsigned number) {
    spread(Batch<16>(), wave, row::first_vgpr + number, plan.known.strides[number]);
  });
  wave.program->note_written(plan.known.unwritten);
  return linked_steps(wave, step, plan.pc, nullptr);
}

Retreat plan_retreat(Emitter& emitter) { return {emitter.translation().known, emitter.pc()}; }

void emit_retreat(Emitter& emitter) {
  emitter.emit(plain<always_retreat>, {.scalar = {{{}, emitter.keep(plan_retreat(emitter))}}});
}

void settle_progressions(Emitter& emitter, std::ptrdiff_t first_step) {
  auto& [steps, kept, known, use, written, lds_use] = emitter.translation();
  const auto [named, changed] = std::exchange(use, {});
  written |= changed;
  if (known.known == 0) return;
  const auto own_end = std::ssize(steps);
  emit_rows(emitter, named);
  std::rotate(steps.begin() + first_step, steps.begin() + own_end, steps.end());
  known.forget(changed);
  if (known.has_stride()) return;
  emit_rows(emitter, known.known);
  known = {};
}

}  // namespace wavekiln::emu
