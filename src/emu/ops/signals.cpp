// Instructions by which a wave deals with the host, and with waves of other workgroups.
#include "emu/exec/control_flow.h"
#include "emu/ops/ops.h"
#include "emu/services/global_wave_sync.h"
#include "emu/services/host_services.h"

namespace wavekiln::emu {
namespace {

constexpr u32 interrupt_message = 1;
constexpr u32 free_vgprs_message = 3;

const Step* interrupt_host(Wave& wave, const Step& step) {
  try {
    // Freed pages are unmapped between turns.
    return wave.host->serve() ? pause(wave, &step + 1) : &step + 1;
  } catch (Fault& fault) {
    fault.address = step.address;
    throw;
  }
}

void lower_sendmsg(Emitter& emitter) {
  const u32 message = emitter.bits(Field::simm16);
  if (message == free_vgprs_message && emitter.processor().family >= Family::rdna3) return;
  if (message != interrupt_message) emitter.unsupported("with a graphics message");
  emitter.emit(plain<interrupt_host>);
}

GlobalWaveSync& global_sync(const Wave& wave, const Step& step) {
  if (wave.global_sync != nullptr) return *wave.global_sync;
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
  wave.set(slot::barrier_phase,
           global_sync(wave, step).arrive(resource(wave, step), other_waves(wave, step)));
}

const Step* await_others(Wave& wave, const Step& step) {
  const u32 phase = wave.get<u32>(slot::barrier_phase);
  if (wave.global_sync->has_ended(resource(wave, step), phase)) return &step + 1;
  wave.polled = true;
  return pause(wave, &step);
}

template <auto... Bodies>
void lower_global_sync(Emitter& emitter) {
  const Step step{.offset = static_cast<i32>(emitter.bits(Field::offset)),
                  .src = {emitter.vgpr(Field::data0)}};
  (emitter.emit(plain<Bodies>, step), ...);
}

}  // namespace

void add_signal_ops(OpcodeTable& table) {
  table.insert({
      {"s_sendmsg", lower_sendmsg},
      {"ds_gws_init", lower_global_sync<initialise>},
      {"ds_gws_barrier", lower_global_sync<arrive, await_others>},
  });
}

}  // namespace wavekiln::emu
