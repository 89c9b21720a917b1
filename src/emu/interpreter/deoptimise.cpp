#include "emu/interpreter/deoptimise.h"

#include "emu/interpreter/control_flow.h"

namespace wavekiln::emu {
namespace {

[[gnu::always_inline]] inline void write_row(auto batch, Wave& wave, Row to, u32 first,
                                             u32 stride) {
  Lanes& lanes = wave.rows[to];
  for_each_run(wave, batch, [&](std::size_t start) {
    for_each_lane<batch.run>(
        batch, [&](unsigned lane) { lanes[start + lane] = std::exchange(first, first + stride); });
  });
}

struct Spread {
  static void run(auto batch, Wave& wave, const Step& step) {
    write_row(batch, wave, step.dst, wave.get<u32>(step.src[0]), step.offset);
  }
};

void copy(Wave& wave, const Step& step) { wave.slots[step.dst] = wave.slots[step.src[0]]; }

const Step* give_up(Wave& wave, const Step& step) {
  return deoptimise(wave, step, step.data_as<Deoptimisation>());
}

}  // namespace

const Primitive& always_deoptimise = plain<give_up, {OpKind::exit}>;
const Primitive& spread = vectorised<Spread, {}, {Fusion::Form::spread}>;
const Primitive& copy_slot = plain<copy, {}, Fusion::Form::copy>;

// Apart from `deoptimise`, which is compiled for size.
[[gnu::noinline]] void write_put_off_rows(Wave& wave, const Progressions& known) {
  for_each_lane_in(known.unwritten, [&](unsigned number) {
    const Row row = row::first_vgpr + number;
    write_row(Batch<32>(), wave, row, wave.get<u32>(first_lane_slot(row)), known.strides[number]);
  });
  wave.shared.blocks->stale_registers.note_written(known.unwritten);
}

const Step* deoptimise(Wave& wave, const Step& step, const Deoptimisation& plan) {
  write_put_off_rows(wave, plan.known);
  return linked_steps(wave, step, plan.pc, nullptr);
}

}  // namespace wavekiln::emu
