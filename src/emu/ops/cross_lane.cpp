// Instructions that move data between lanes, or between a lane and an SGPR.
#include "emu/semantics/cross_lane.h"

#include "emu/exec/rows.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu {
namespace {

// These three ignore EXEC.

void read_lane(Wave& wave, const Step& step) {
  wave.set(step.dst, wave.rows[step.src[0]][wave.read<u32>(step.scalar[1]) % wave_size]);
}

void read_first_lane(Wave& wave, const Step& step) {
  wave.set(step.dst, wave.rows[step.src[0]][first_lane(wave.exec())]);
}

void write_lane(Wave& wave, const Step& step) {
  wave.rows[step.dst][wave.read<u32>(step.scalar[1]) % wave_size] = wave.read<u32>(step.scalar[0]);
}

template <auto Body>
void lower_read(Emitter& emitter) {
  emitter.emit(plain<Body>, {.scalar = {{{}, emitter.scalar(Field::src1, type_of<u32>)}},
                             .dst = emitter.sgpr(Field::vdst),
                             .src = {source_row(emitter, Field::src0, type_of<u32>)}});
}

void lower_write_lane(Emitter& emitter) {
  emitter.emit(plain<write_lane>, {.scalar = {emitter.scalar(Field::src0, type_of<u32>),
                                              emitter.scalar(Field::src1, type_of<u32>)},
                                   .dst = emitter.vgpr(Field::vdst)});
}

void lower_swap(Emitter& emitter) {
  const Row a = emitter.vgpr(Field::vdst);
  const Row b = emitter.vgpr(Field::src0);
  const Row saved = compute(emitter, simd<sem::move<u32>>, {a});
  copy_rows(emitter, a, b);
  copy_rows(emitter, b, saved);
}

// The next three use the LDS crossbar but no LDS. An inactive source lane gives zero.

void gather(Wave& wave, const Step& step, const Lanes& from, auto source_of) {
  const LaneMask exec = wave.exec();
  for (unsigned lane = 0; lane < wave_size; ++lane) {
    const unsigned source = source_of(lane);
    wave.rows[row::staging][lane] = has_lane(exec, source) ? from[source] : 0;
  }
  wave.merge(wave, step, 1);
}

unsigned addressed_lane(const Wave& wave, const Step& step, unsigned lane) {
  return (wave.rows[step.src[0]][lane] + step.offset) / 4 % wave_size;
}

void swizzle(Wave& wave, const Step& step) {
  gather(wave, step, wave.rows[step.src[0]],
         [&](unsigned lane) { return sem::swizzle_source(step.offset, lane); });
}

void pull(Wave& wave, const Step& step) {
  gather(wave, step, wave.rows[step.src[1]],
         [&](unsigned lane) { return addressed_lane(wave, step, lane); });
}

void push(Wave& wave, const Step& step) {
  Lanes& received = wave.rows[row::staging] = {};
  for_each_lane_in(wave.exec(), [&](unsigned lane) {
    received[addressed_lane(wave, step, lane)] = wave.rows[step.src[1]][lane];
  });
  wave.merge(wave, step, 1);
}

template <auto Body>
void lower_crossbar(Emitter& emitter) {
  const Row data = emitter.has(Field::data0) ? emitter.vgpr(Field::data0) : row::zero;
  emitter.emit(plain<Body>, {.offset = static_cast<i32>(emitter.bits(Field::offset)),
                             .dst = emitter.vgpr(Field::vdst),
                             .src = {emitter.vgpr(Field::addr), data}});
}

}  // namespace

void add_cross_lane_ops(OpcodeTable& table) {
  table.insert({
      {"v_readlane_b32", lower_read<read_lane>},
      {"v_readfirstlane_b32", lower_read<read_first_lane>},
      {"v_writelane_b32", lower_write_lane},
      {"v_swap_b32", lower_swap},
      {"ds_swizzle_b32", lower_crossbar<swizzle>},
      {"ds_bpermute_b32", lower_crossbar<pull>},
      {"ds_permute_b32", lower_crossbar<push>},
  });
}

}  // namespace wavekiln::emu
