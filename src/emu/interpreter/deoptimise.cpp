#include "emu/interpreter/deoptimise.h"

#include "emu/interpreter/control_flow.h"

namespace wavekiln::emu {
namespace {

[[gnu::always_inline]] inline void write_row(auto batch, Lanes& lanes, u32 first, u32 stride) {
  for_each_lane(batch, [&](unsigned lane) { lanes[lane] = std::exchange(first, first + stride); });
}

struct Spread {
  static void run(auto batch, Wave& wave, const Step& step) {
    write_row(batch, wave.rows[step.dst], wave.get<u32>(step.src[0]), step.offset);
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

const Step* deoptimise(Wave& wave, const Step& step, const Deoptimisation& plan) {
  for_each_lane_in(plan.known.unwritten, [&](unsigned number) {
    const Row row = row::first_vgpr + number;
    write_row(Batch<4>(), wave.rows[row], wave.get<u32>(first_lane_slot(row)),
              plan.known.strides[number]);
  });
  wave.shared.blocks->note_written(plan.known.unwritten);
  return linked_steps(wave, step, plan.pc, nullptr);
}

}  // namespace wavekiln::emu
