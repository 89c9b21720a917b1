// The branches that themselves divide a wave's lanes between paths. Compilers do that with
// ordinary operations on EXEC instead.
#include "emu/lower/branches.h"
#include "emu/lower/scalar_op.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

// Fork and join keep a stack of paths yet to run in the first SGPRs, and its depth in MODE.
struct Path {
  LaneMask lanes;
  u64 pc;
};

constexpr u32 fork_depth_shift = 29;

// The path with fewer lanes goes first. scalar[0] is the condition, and src[0] has the target.
void fork(Wave& wave, const Step& step) {
  const LaneMask exec = wave.exec();
  const LaneMask condition = wave.read<LaneMask>(step.scalar[0]);
  Path now{exec & condition, wave.get<u64>(step.src[0])};
  Path later{exec & ~condition, step.scalar[1].constant};
  const bool splits = now.lanes != 0 && later.lanes != 0;
  if (splits ? std::popcount(later.lanes) < std::popcount(now.lanes) : later.lanes != 0)
    std::swap(now, later);
  if (splits) {
    wave.set(4 * (wave.mode.bits >> fork_depth_shift), later);
    wave.mode.bits += 1U << fork_depth_shift;
  }
  wave.set(slot::exec, now.lanes);
  wave.set(step.dst, now.pc);
}

void join_paths(Wave& wave, const Step& step) {
  Path next{wave.exec(), step.scalar[1].constant};
  if (wave.mode.bits >> fork_depth_shift != wave.read<u32>(step.scalar[0])) {
    wave.mode.bits -= 1U << fork_depth_shift;
    next = wave.get<Path>(4 * (wave.mode.bits >> fork_depth_shift));
  }
  wave.set(slot::exec, next.lanes);
  wave.set(step.dst, next.pc);
}

constexpr Place next_path = slots(slot::discard, 2);

// The body leaves the address to go on at in dst.
template <auto Body>
void emit_path_change(Emitter& emitter, Scalar operand, Place target = {}) {
  constexpr State touched = state::exec | state::mode | state::any_sgpr;
  emitter.emit(
      plain<Body, {.reads = touched, .writes = touched}>,
      {.dst = next_path, .src = {target}, .scalar = {operand, constant(emitter.next_pc())}});
  emit_computed_jump(emitter, in_slots(next_path.first, 2));
}

void lower_fork(Emitter& emitter) {
  const bool is_relative = emitter.has(Field::simm16);
  emit_scalar_move(
      emitter, next_path,
      is_relative ? branch_target(emitter) : emitter.scalar(Field::src1, type_of<u64>));
  emit_path_change<fork>(
      emitter, emitter.scalar(is_relative ? Field::sdst : Field::src0, type_of<u64>), next_path);
}

void lower_join(Emitter& emitter) {
  emit_path_change<join_paths>(emitter, emitter.scalar(Field::src0, type_of<u32>));
}

// A subvector loop runs its body for each half of a wave of 64. dst keeps the other half of EXEC.
constexpr u16 exec_high = slot::exec + 1;

const Step* begin_halves(Wave& wave, const Step& step) {
  if (wave.exec() == 0) return take_branch(wave, step);
  wave.slots[step.dst] = wave.slots[slot::exec] == 0 ? 0 : std::exchange(wave.slots[exec_high], 0);
  return step.next();
}

const Step* end_half(Wave& wave, const Step& step) {
  u32& saved = wave.slots[step.dst];
  if (wave.slots[exec_high] != 0) {
    wave.slots[slot::exec] = saved;
  } else if (saved != 0) {
    wave.slots[exec_high] = std::exchange(saved, std::exchange(wave.slots[slot::exec], 0));
    return take_branch(wave, step);
  }
  return step.next();
}

template <auto Body>
void lower_subvector(Emitter& emitter) {
  const Place saved = emitter.sgprs(Field::sdst);
  emitter.emit(plain<Body, {OpKind::branch, state::exec, state::exec}>,
               {.dst = saved, .src = {saved}, .scalar = {branch_target(emitter)}});
}

}  // namespace

void add_divergence_ops(Lowerings& table) {
  table.add({
      {"s_cbranch_i_fork", lower_fork},
      {"s_cbranch_g_fork", lower_fork},
      {"s_cbranch_join", lower_join},
      {"s_subvector_loop_begin", lower_subvector<begin_halves>},
      {"s_subvector_loop_end", lower_subvector<end_half>},
  });
}

}  // namespace wavekiln::emu
