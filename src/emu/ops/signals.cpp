// Instructions by which a wave deals with the host, and with waves of other workgroups.
#include "emu/interpreter/control_flow.h"
#include "emu/interpreter/global_wave_sync.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

constexpr u32 interrupt_message = 1;
constexpr u32 free_vgprs_message = 3;

const Step* interrupt_host(Wave& wave, const Step& step) {
  try {
    // Freed pages are unmapped between turns.
    return (*wave.shared.interrupt_host)() ? pause(wave, step.next()) : step.next();
  } catch (Fault& fault) {
    fault.address = step.address;
    throw;
  }
}

void lower_sendmsg(Emitter& emitter) {
  const u32 message = emitter.bits(Field::simm16);
  if (message == free_vgprs_message && emitter.processor().family >= Family::rdna3) return;
  if (message != interrupt_message) emitter.unsupported("with a graphics message");
  emitter.emit(plain<interrupt_host, {.reads = state::memory, .writes = state::memory}>);
}

GlobalWaveSync& global_sync(const Wave& wave, const Step& step) {
  if (wave.shared.global_sync != nullptr) return *wave.shared.global_sync;
  throw Fault{.rule = "not-cooperative",
              .what = "uses a grid-wide barrier, but its launch is not cooperative",
              .fix = "launch it with hipLaunchCooperativeKernel",
              .address = step.address};
}

unsigned resource(const Wave& wave, const Step& step) {
  return (bit_field(wave.get<u32>(slot::m0), 16, 6) + step.offset) % GlobalWaveSync::resource_count;
}

u32 other_waves(const Wave& wave, const Step& step) {
  return wave.rows[step.src[0]][first_lane(wave.exec())];
}

void initialise(Wave& wave, const Step& step) {
  global_sync(wave, step).initialise(resource(wave, step), other_waves(wave, step));
}

void arrive(Wave& wave, const Step& step) {
  wave.set(step.dst, global_sync(wave, step).arrive(resource(wave, step), other_waves(wave, step)));
}

const Step* await_others(Wave& wave, const Step& step) {
  const u32 phase = wave.get<u32>(step.src[0]);
  if (wave.shared.global_sync->has_ended(resource(wave, step), phase)) return step.next();
  wave.turn.polled = true;
  return pause(wave, &step);
}

template <auto Body>
void emit_on_resource(Emitter& emitter, Place result, Place operand) {
  emitter.emit(
      plain<Body, {.reads = state::m0}>,
      {.dst = result, .src = {operand}, .offset = static_cast<i32>(emitter.bits(Field::offset))});
}

void lower_initialise(Emitter& emitter) {
  emit_on_resource<initialise>(emitter, {}, emitter.vgprs(Field::data0));
}

void lower_global_barrier(Emitter& emitter) {
  emit_on_resource<arrive>(emitter, slots(slot::barrier_phase), emitter.vgprs(Field::data0));
  emit_on_resource<await_others>(emitter, {}, slots(slot::barrier_phase));
}

}  // namespace

void add_signal_ops(Lowerings& table) {
  table.add({
      {"s_sendmsg", lower_sendmsg},
      {"ds_gws_init", lower_initialise},
      {"ds_gws_barrier", lower_global_barrier},
  });
}

}  // namespace wavekiln::emu
