// The workgroup's barrier. Each wave counts how often it has signalled and waited, and the
// scheduler ends a wait when every wave has signalled as often. s_barrier does both at once.
#include <algorithm>

#include "emu/interpreter/control_flow.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

void signal(Wave& wave, const Step& /*step*/) { ++wave.turn.barriers_signalled; }

const Step* wait(Wave& wave, const Step& step) {
  ++wave.turn.barriers_awaited;
  wave.turn.lds_use = LdsUse::none;
  // A wave that is alone has no barrier.
  if (wave.shared.group.size() == 1) return step.next();
  wave.turn.state = Turn::State::at_barrier;
  wave.turn.stopped_at = step.address;
  return pause(wave, step.next());
}

bool is_member(const Wave& wave) { return wave.turn.state != Turn::State::finished; }

// The waves that have signalled more than so many times.
u32 waves_past(const Wave& wave, u32 signals) {
  return std::ranges::count_if(wave.shared.group, [&](const Wave& other) {
    return is_member(other) && other.turn.barriers_signalled > signals;
  });
}

void test_for_first(Wave& wave, const Step& /*step*/) {
  wave.set<u32>(slot::scc, wave.shared.group.size() > 1 &&
                               waves_past(wave, wave.turn.barriers_signalled) == 0);
}

void get_state(Wave& wave, const Step& step) {
  const u32 members = std::ranges::count_if(wave.shared.group, is_member);
  const u32 signals = waves_past(wave, wave.shared.completed_barriers());
  wave.set<u32>(step.dst, signals << 16 | members << 4 | 1);
}

constexpr const Primitive& signalling = plain<signal, {OpKind::barrier}>;
constexpr const Primitive& waiting = plain<wait, {OpKind::barrier}>;

template <const Primitive&... Parts>
void lower_barrier(Emitter& emitter) {
  const Field number = emitter.has(Field::simm16) ? Field::simm16 : Field::src0;
  if (from_bits<i16>(emitter.bits(number)) != -1)
    emitter.unsupported("on a barrier other than the workgroup's");
  const Place result = emitter.has(Field::sdst) ? emitter.sgprs(Field::sdst) : Place{};
  (emitter.emit(Parts, {.dst = result}), ...);
}

void lower_whole_barrier(Emitter& emitter) {
  emitter.emit(signalling);
  emitter.emit(waiting);
}

}  // namespace

void add_barrier_ops(Lowerings& table) {
  table.add({
      {"s_barrier", lower_whole_barrier},
      {"s_barrier_signal", lower_barrier<signalling>},
      {"s_barrier_signal_isfirst",
       lower_barrier<plain<test_for_first, {.writes = state::scc}>, signalling>},
      {"s_barrier_wait", lower_barrier<waiting>},
      {"s_get_barrier_state", lower_barrier<plain<get_state>>},
  });
}

}  // namespace wavekiln::emu
