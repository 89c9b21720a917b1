// The workgroup's barrier. Each wave counts how often it has signalled and waited, and the
// scheduler ends a wait when every wave has signalled as often. s_barrier does both at once.
//
// gfx1250 also has a cluster's barrier, and named ones, which count the signals of any waves and
// release those that have joined.
#include <algorithm>

#include "emu/interpreter/barriers.h"
#include "emu/interpreter/control_flow.h"
#include "emu/ops/ops.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

constexpr i16 of_workgroup = -1;
constexpr i16 of_trap_handler = -2;
constexpr i16 of_cluster = -3;

// Such a wave has no barrier.
bool is_alone(const Wave& wave) { return wave.shared.group.size() == 1; }

void signal(Wave& wave, const Step& /*step*/) { ++wave.turn.barriers_signalled; }

const Step* stop_at_barrier(Wave& wave, const Step& step) {
  wave.turn.state = Turn::State::at_barrier;
  wave.turn.stopped_at = step.address;
  return pause(wave, step.next());
}

const Step* wait(Wave& wave, const Step& step) {
  ++wave.turn.barriers_awaited;
  wave.turn.lds_use = LdsUse::none;
  return is_alone(wave) ? step.next() : stop_at_barrier(wave, step);
}

bool is_member(const Wave& wave) { return wave.turn.state != Turn::State::finished; }

// The waves that have signalled more than so many times.
u32 waves_past(const Wave& wave, u32 signals) {
  return std::ranges::count_if(wave.shared.group, [&](const Wave& other) {
    return is_member(other) && other.turn.barriers_signalled > signals;
  });
}

// Where there is no barrier, SCC is left alone. LLVM sets it beforehand, so that a wave that is
// alone is the one to signal its cluster.
void signal_as_first(Wave& wave, const Step& step) {
  if (!is_alone(wave))
    wave.set<u32>(slot::scc, waves_past(wave, wave.turn.barriers_signalled) == 0);
  signal(wave, step);
}

// `offset` is how many named barriers there are.
void put_state(Wave& wave, const Step& step, u32 members, u32 signals) {
  wave.set<u32>(step.dst, step.offset / 4 << 24 | signals << 16 | members << 4 | 1);
}

void get_no_state(Wave& wave, const Step& step) { wave.set<u32>(step.dst, 0); }

void get_state(Wave& wave, const Step& step) {
  if (is_alone(wave)) return get_no_state(wave, step);
  put_state(wave, step, std::ranges::count_if(wave.shared.group, is_member),
            waves_past(wave, wave.shared.completed_barriers()));
}

// Without a cluster, its barrier does nothing.

template <bool Tests>
void signal_cluster(Wave& wave, const Step& /*step*/) {
  ClusterBarrier* barrier = wave.shared.cluster_barrier;
  if (barrier == nullptr) return;
  const bool is_first = barrier->signal();
  if (Tests) wave.set<u32>(slot::scc, is_first);
}

const Step* wait_for_cluster(Wave& wave, const Step& step) {
  const ClusterBarrier* barrier = wave.shared.cluster_barrier;
  if (barrier == nullptr) return step.next();
  const u32 completed = barrier->completed();
  if (std::exchange(wave.turn.cluster_barriers_awaited, completed) != completed) return step.next();
  wave.turn.polled = true;
  return pause(wave, &step);
}

// scalar[0] has a named barrier's number, and in M0 maybe its members. Number 0 does nothing.

[[noreturn]] void refuse_named(const Step& step, unsigned number) {
  throw Fault{
      .rule = "illegal-instruction",
      .what = cat("uses named barrier ", number, ", but its descriptor grants ", step.offset),
      .fix = "raise .amdhsa_named_barrier_count",
      .address = step.address};
}

u8 number_of_named(const Wave& wave, const Step& step) {
  const unsigned number = bit_field(wave.read<u32>(step.scalar[0]), 0, 5);
  if (number > std::min<unsigned>(step.offset, NamedBarriers().size() - 1))
    refuse_named(step, number);
  return number;
}

u8 members_of_named(const Wave& wave, const Step& step) {
  return bit_field(wave.read<u32>(step.scalar[0]), 16, 7);
}

void complete_if_full(Wave& wave, u8 number) {
  NamedBarrier& barrier = wave.shared.named_barriers[number];
  if (number == 0 || barrier.signals == 0 || barrier.signals < barrier.members) return;
  barrier.signals = 0;
  for (Wave& other : wave.shared.group) {
    Turn::Named& named = other.turn.named_barrier;
    if (named.joined != number) continue;
    named.is_complete = !std::exchange(named.is_awaited, false);
    if (!named.is_complete) other.turn.state = Turn::State::ready;
  }
}

void initialise_named(Wave& wave, const Step& step) {
  wave.shared.named_barriers[number_of_named(wave, step)] = {members_of_named(wave, step)};
}

void join_named(Wave& wave, const Step& step) {
  wave.turn.named_barrier = {number_of_named(wave, step)};
}

void leave_named(Wave& wave, const Step& /*step*/) {
  const u8 number = std::exchange(wave.turn.named_barrier, {}).joined;
  u8& members = wave.shared.named_barriers[number].members;
  members -= members != 0 ? 1 : 0;
  wave.set<u32>(slot::scc, number != 0 && members == 0);
  complete_if_full(wave, number);
}

template <bool Tests>
void signal_named(Wave& wave, const Step& step) {
  const u8 number = number_of_named(wave, step);
  NamedBarrier& barrier = wave.shared.named_barriers[number];
  if (const u8 members = members_of_named(wave, step); members != 0) barrier.members = members;
  if (Tests && number != 0) wave.set<u32>(slot::scc, barrier.signals == 0);
  ++barrier.signals;
  complete_if_full(wave, number);
}

// It is for the one that the wave has joined, whichever it names.
const Step* wait_for_named(Wave& wave, const Step& step) {
  Turn::Named& named = wave.turn.named_barrier;
  wave.turn.lds_use = LdsUse::none;
  if (named.joined == 0 || std::exchange(named.is_complete, false)) return step.next();
  named.is_awaited = true;
  return stop_at_barrier(wave, step);
}

void get_named_state(Wave& wave, const Step& step) {
  const auto [members, signals] = wave.shared.named_barriers[number_of_named(wave, step)];
  put_state(wave, step, members, signals);
}

template <auto Body, State Changes = 0>
constexpr const Primitive* on_barrier = &plain<Body, {OpKind::barrier, Changes, Changes}>;

// Null where an instruction is not for that kind.
struct ByKind {
  const Primitive* workgroup = nullptr;
  const Primitive* cluster = nullptr;
  const Primitive* named = nullptr;
  const Primitive* trap_handler = nullptr;
};

Lowering lowering(ByKind by) {
  return [by](Emitter& emitter) {
    const Field field = emitter.has(Field::simm16) ? Field::simm16 : Field::src0;
    const bool is_constant = emitter.instruction()[field].kind == isa::Operand::Kind::constant;
    const i16 number = is_constant ? from_bits<i16>(emitter.bits(field)) : i16{1};
    const Primitive* primitive = number == of_workgroup ? by.workgroup : nullptr;
    if (number == of_trap_handler) primitive = by.trap_handler;
    if (number == of_cluster && emitter.processor().has_clusters()) primitive = by.cluster;
    if (number >= 0 && emitter.processor().has_named_barriers()) primitive = by.named;
    if (primitive == nullptr) emitter.unsupported("on that barrier");
    // Only LLVM's forms with a constant have an operand.
    const Scalar operand = is_constant ? constant(number) : in_slots(slot::m0);
    emitter.emit(*primitive,
                 {.dst = emitter.has(Field::sdst) ? emitter.sgprs(Field::sdst) : Place{},
                  .scalar = {number >= 0 ? operand : Scalar{}},
                  .offset = static_cast<i32>(emitter.named_barriers())});
  };
}

void lower_whole_barrier(Emitter& emitter) {
  emitter.emit(*on_barrier<signal>);
  emitter.emit(*on_barrier<wait>);
}

void lower_leave(Emitter& emitter) {
  if (!emitter.processor().has_named_barriers()) emitter.unsupported();
  emitter.emit(*on_barrier<leave_named, state::scc>);
}

}  // namespace

void add_barrier_ops(Lowerings& table) {
  constexpr State scc = state::scc;
  table.add({
      {"s_barrier", lower_whole_barrier},
      {"s_barrier_signal", lowering({on_barrier<signal>, on_barrier<signal_cluster<false>>,
                                     on_barrier<signal_named<false>>})},
      {"s_barrier_signal_isfirst",
       lowering({on_barrier<signal_as_first, scc>, on_barrier<signal_cluster<true>, scc>,
                 on_barrier<signal_named<true>, scc>})},
      {"s_barrier_wait",
       lowering({on_barrier<wait>, on_barrier<wait_for_cluster>, on_barrier<wait_for_named>})},
      {"s_get_barrier_state",
       lowering({&plain<get_state>, nullptr, &plain<get_named_state>, &plain<get_no_state>})},
      {"s_barrier_init", lowering({.named = &plain<initialise_named>})},
      {"s_barrier_join", lowering({.named = &plain<join_named>})},
      {"s_barrier_leave", lower_leave},
  });
}

}  // namespace wavekiln::emu
