// The workgroup's barrier. Each wave counts how often it has signalled and waited, and the
// scheduler ends a wait when every wave has signalled as often. s_barrier does both at once.
#include <algorithm>

#include "emu/exec/control_flow.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

void signal(Wave& wave, const Step& /*step*/) { ++wave.barriers_signalled; }

const Step* wait(Wave& wave, const Step& step) {
  ++wave.barriers_awaited;
  wave.lds_use = LdsUse::none;
  // A wave that is alone has no barrier.
  if (wave.group.size() == 1) return &step + 1;
  wave.state = Wave::State::at_barrier;
  return pause(wave, &step + 1);
}

bool is_member(const Wave& wave) { return wave.state != Wave::State::finished; }

// The waves that have signalled more than so many times.
u32 waves_past(const Wave& wave, u32 signals) {
  return std::ranges::count_if(wave.group, [&](const Wave& other) {
    return is_member(other) && other.barriers_signalled > signals;
  });
}

void test_for_first(Wave& wave, const Step& /*step*/) {
  wave.set<u32>(slot::scc, wave.group.size() > 1 && waves_past(wave, wave.barriers_signalled) == 0);
}

void get_state(Wave& wave, const Step& step) {
  const u32 members = std::ranges::count_if(wave.group, is_member);
  const u32 signals = waves_past(wave, wave.completed_barriers());
  wave.set<u32>(step.dst, signals << 16 | members << 4 | 1);
}

template <auto... Bodies>
void lower_barrier(Emitter& emitter) {
  const Field number = emitter.has(Field::simm16) ? Field::simm16 : Field::src0;
  if (from_bits<i16>(emitter.bits(number)) != -1)
    emitter.unsupported("on a barrier other than the workgroup's");
  emitter.translation().lds_use = LdsUse::none;
  const u16 result = emitter.has(Field::sdst) ? emitter.sgpr(Field::sdst) : slot::discard;
  (emitter.emit(plain<Bodies>, {.dst = result}), ...);
}

void lower_whole_barrier(Emitter& emitter) {
  emitter.translation().lds_use = LdsUse::none;
  emitter.emit(plain<signal>);
  emitter.emit(plain<wait>);
}

}  // namespace

void add_barrier_ops(OpcodeTable& table) {
  table.insert({
      {"s_barrier", lower_whole_barrier},
      {"s_barrier_signal", lower_barrier<signal>},
      {"s_barrier_signal_isfirst", lower_barrier<test_for_first, signal>},
      {"s_barrier_wait", lower_barrier<wait>},
      {"s_get_barrier_state", lower_barrier<get_state>},
  });
}

}  // namespace wavekiln::emu
