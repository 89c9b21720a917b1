// Branches, calls, waits, and the ways in which a wave ends.
#include "emu/lower/branches.h"
#include "emu/lower/scalar_op.h"
#include "emu/ops/ops.h"
#include "emu/semantics/integer.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

constexpr u32 debug_trap = 3;

template <class T, u16 Slot, bool IfSet>
const Step* branch_if(Wave& wave, const Step& step) {
  return (wave.get<T>(Slot) != 0) == IfSet ? take_branch(wave, step) : step.next();
}

template <class T, u16 Slot, bool IfSet>
void lower_branch_if(Emitter& emitter) {
  static constexpr Primitive branch{
      IfSet ? Primitive::Name{"branch_if"} : Primitive::Name{"branch_unless"},
      {OpKind::branch},
      on_any_host<branch_if<T, Slot, IfSet>>,
      {Fusion::Form::branch, IfSet}};
  emitter.emit(branch, {.src = {slots(Slot, sizeof(T) / 4)}, .scalar = {branch_target(emitter)}});
}

template <u16 Slot, bool IfSet>
void lower_branch_if_mask(Emitter& emitter) {
  emitter.is_wave32() ? lower_branch_if<u32, Slot, IfSet>(emitter)
                      : lower_branch_if<u64, Slot, IfSet>(emitter);
}

void lower_branch(Emitter& emitter) { emitter.emit(jump, {.scalar = {branch_target(emitter)}}); }

void lower_getpc(Emitter& emitter) {
  emit_scalar_move(emitter, emitter.sgprs(Field::sdst, 2), constant(emitter.next_pc()));
}

void lower_setpc(Emitter& emitter) {
  emit_computed_jump(emitter, emitter.scalar(Field::src0, type_of<u64>));
}

void lower_swappc(Emitter& emitter) {
  // The return address may go into the very registers that hold the target.
  emit_scalar_move(emitter, slots(slot::discard, 2), emitter.scalar(Field::src0, type_of<u64>));
  lower_getpc(emitter);
  emit_computed_jump(emitter, in_slots(slot::discard, 2));
}

void lower_add_pc(Emitter& emitter) {
  const Scalar distance = emitter.scalar(Field::src0, type_of<i64>);
  if (distance.is_constant())
    return emitter.emit(jump, {.scalar = {constant(emitter.next_pc() + distance.constant)}});
  emitter.emit(*scalar<sem::add<u64>>.primitive,
               {.dst = slots(slot::discard, 2), .scalar = {constant(emitter.next_pc()), distance}});
  emit_computed_jump(emitter, in_slots(slot::discard, 2));
}

void lower_call(Emitter& emitter) {
  lower_getpc(emitter);
  lower_branch(emitter);
}

const Step* finish(Wave& wave, const Step& step) {
  wave.turn.state = Turn::State::finished;
  return pause(wave, &step);
}

const Step* sleep(Wave& wave, const Step& step) {
  wave.turn.polled = true;
  return pause(wave, step.next());
}

void lower_sleep(Emitter& emitter) { emitter.emit(plain<sleep>); }

void lower_padding(Emitter& /*emitter*/) {
  throw Fault{.rule = "illegal-instruction",
              .what = "ran into the padding after its code",
              .fix = "end every path with s_endpgm"};
}

void lower_endpgm(Emitter& emitter) { emitter.emit(plain<finish, {OpKind::exit}>); }

// With no debugger attached, ROCm's trap handler returns at once.
const Step* stop_for_debugger(Wave& wave, const Step& step) {
  if (!wave.shared.stops_at_traps) return step.next();
  wave.turn.state = Turn::State::trapped;
  wave.turn.stopped_at = step.address;
  return pause(wave, step.next());
}

void lower_trap(Emitter& emitter) {
  const u32 number = emitter.bits(Field::simm16) & 0xff;
  constexpr State all = state::any_sgpr | state::any_vgpr;
  if (number == debug_trap)
    return emitter.emit(plain<stop_for_debugger, {.reads = all, .writes = all}>);
  throw Fault{.rule = "trap",
              .what = cat("hit trap ", number),
              .fix = "find why it reached llvm.trap, abort() or a failed assertion"};
}

// Instructions here finish in order and there are no caches, so waits and hints have no work to do.
// With no debugger attached, the debug branches are never taken.
constexpr std::string_view without_effect[] = {
    "s_nop",
    "v_nop",
    "ds_nop",
    "s_delay_alu",
    "s_clause",
    "s_version",
    "s_inst_prefetch",
    "s_atc_probe",
    "s_atc_probe_buffer",
    "s_dcache_discard",
    "s_dcache_discard_x2",
    "s_gl1_inv",
    "global_wb",
    "v_pipeflush",
    "s_ttracedata_imm",
    "s_setprio",
    "s_setprio_inc_wg",
    "s_wakeup",
    "s_wakeup_barrier",
    "s_icache_inv",
    "s_dcache_inv",
    "s_dcache_inv_vol",
    "s_dcache_wb",
    "s_dcache_wb_vol",
    "buffer_wbl2",
    "s_incperflevel",
    "s_decperflevel",
    "s_ttracedata",
    "v_clrexcp",
    "s_cbranch_cdbgsys",
    "s_cbranch_cdbguser",
    "s_cbranch_cdbgsys_or_user",
    "s_cbranch_cdbgsys_and_user",
};

}  // namespace

void add_control_ops(Lowerings& table) {
  table.add({
      {"s_branch", lower_branch},
      {"s_cbranch_scc0", lower_branch_if<u32, slot::scc, false>},
      {"s_cbranch_scc1", lower_branch_if<u32, slot::scc, true>},
      {"s_cbranch_vccz", lower_branch_if_mask<slot::vcc, false>},
      {"s_cbranch_vccnz", lower_branch_if_mask<slot::vcc, true>},
      {"s_cbranch_execz", lower_branch_if_mask<slot::exec, false>},
      {"s_cbranch_execnz", lower_branch_if_mask<slot::exec, true>},
      {"s_getpc_b64", lower_getpc},
      {"s_setpc_b64", lower_setpc},
      {"s_swappc_b64", lower_swappc},
      {"s_add_pc_i64", lower_add_pc},
      {"s_call_b64", lower_call},
      {"s_monitor_sleep", lower_sleep},
      {"s_sleep", lower_sleep},
      {"s_sleep_var", lower_sleep},
      {"s_code_end", lower_padding},
      {"v_illegal", lower_padding},
      {"s_endpgm", lower_endpgm},
      {"s_trap", lower_trap},
  });
  const Lowering nothing = [](Emitter&) {};
  for (const std::string_view name : without_effect) table.add(name, nothing);
  table.add_where(
      [](const isa::OpcodeInfo& info) {
        return info.group == isa::Group::wait || info.group == isa::Group::prefetch;
      },
      nothing);
}

}  // namespace wavekiln::emu
