#include "emu/jit/operations.h"

#include <algorithm>

#include "emu/interpreter/first_lane.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

Operand operand_of(const Scalar& scalar) {
  return scalar.is_constant() ? Operand{scalar.constant}
                              : Operand{0, slots(scalar.slot, scalar.dwords)};
}

Operation operation_for(const MicroOp& op, u32 address) {
  const Fusion& fusion = op.primitive->fusion;
  Operation operation{
      .uniform = operand_of(op.scalar[0]),
      .dst = op.dst,
      .flag_in = op.reads(state::scc) ? slots(slot::scc) : op.flag_in,
      .flag_out = op.writes(state::scc) ? slots(slot::scc) : op.flag_out,
      .offset = op.offset,
      .form = fusion.form,
      .detail = fusion.detail,
      .bytes = op.bytes,
      .region_hint = op.is(OpKind::transfer)
                         ? region_hint_for(address, fusion.form == Form::scalar_load)
                         : u8{},
      .is_store = op.is_store};
  // An operand that has no row is the next of the scalars.
  for (std::size_t index = 0, scalars = 0; index < op.src.size(); ++index) {
    if (op.src[index]) {
      operation.operands[index].place = op.src[index];
    } else if (scalars < op.scalar.size()) {
      operation.operands[index] = operand_of(op.scalar[scalars++]);
    }
  }
  if (fusion.form == Form::scalars && !operation.flag_out &&
      is_one_of<sem::move<u32>, sem::move<u64>>(*fusion.function))
    operation.form = Form::copy;
  if (fusion.form == Form::linear || fusion.form == Form::bounded) {
    const auto& data = *static_cast<const FirstLaneOperands*>(op.data);
    std::ranges::transform(data.sources, operation.operands.begin(), operand_of);
    operation.offset = from_bits<i32>(data.span);
    operation.passed_bits = data.passed_bits;
  }
  return operation;
}

Operation access_for(const MicroOp& locator, const MicroOp& transfer, u32 address) {
  Operation access{
      .operands = {Operand{.place = locator.src[0]},
                   Operand{.place = locator.is_store ? transfer.src[0] : locator.src[1]},
                   operand_of(locator.scalar[1])},
      .uniform = operand_of(locator.scalar[0]),
      .dst = transfer.dst,
      .offset = locator.offset,
      .form = locator.primitive->fusion.form,
      .detail = transfer.primitive->fusion.detail,
      .bytes = locator.bytes,
      .is_store = locator.is_store};
  if (access.may_reach_allocations()) access.region_hint = region_hint_for(address, false);
  return access;
}

Operation pull_for(const MicroOp& op) {
  return {.operands = {Operand{.place = op.src[0]}, operand_of(op.scalar[0]),
                       Operand{.place = op.src[1]}},
          .dst = op.dst,
          .offset = op.offset,
          .form = Form::pull,
          .bytes = sizeof(u32)};
}

bool is_transfer(const MicroOp& op) {
  const Form form = op.primitive->fusion.form;
  return form == Form::load || form == Form::store;
}

bool is_fusable(const Operation& access) {
  if (access.form == Form::in_global || access.form == Form::in_lds) return !access.is_store;
  return access.bytes % 4 == 0 && !(access.is_store && access.gathers());
}

// Says whether there are slots to spare for it.
bool move_to_slots(Place* place) {
  if (place->file != Place::File::rows) return true;
  const bool is_temporary = place->is_temporary();
  *place = slots(slot::discard + place->first - row::first_temporary, place->count);
  return is_temporary && place->end() <= slot::wave_lanes;
}

// Code with an address in it would be of no use to the next run.
bool holds_an_address(const Lowered& lowered) {
  return lowered.instruction && (lowered.instruction->opcode == isa::Opcode::s_getpc_b64 ||
                                 lowered.instruction->opcode == isa::Opcode::s_call_b64);
}

}  // namespace

bool Converter::convert(const Lowered& lowered, Unit unit) {
  if (holds_an_address(lowered)) return false;
  const u32 address = lowered.address;
  found_.clear();
  for (auto op = unit.begin(); op != unit.end(); ++op) {
    if (op->is(OpKind::label)) continue;
    const Fusion& fusion = op->primitive->fusion;
    switch (fusion.form) {
      case Form::none:
      case Form::pause:
      case Form::load:
      case Form::store: return false;
      case Form::shortcut: break;
      case Form::branch: return op + 1 == unit.end();
      case Form::on_exec: convert_on_exec(*op); break;
      case Form::exec_override: return convert_from_one_lane(unit, address);
      case Form::in_flat:
      case Form::in_global:
      case Form::in_lds:
      case Form::in_scratch: {
        const MicroOp& locator = *op++;
        if (op == unit.end() || !is_transfer(*op) ||
            !is_fusable(add(access_for(locator, *op, address), fusion)))
          return false;
        break;
      }
      case Form::pull: add(pull_for(*op), fusion); break;
      case Form::read_lane:
        add(operation_for(*op, address), fusion);
        if (fusion.detail != 0)
          found_.back().operation.operands[2] = {.place = exec_of(lane_count_)};
        break;
      default: add(operation_for(*op, address), fusion);
    }
  }
  return true;
}

void Converter::convert_on_exec(const MicroOp& op) {
  const Place exec = slots(slot::exec, op.dst.count);
  const Place combined = slots(slot::discard, op.dst.count);
  const auto copy = [&](Place to, Place from) {
    add({.operands = {Operand{.place = from}}, .dst = to, .form = Form::copy}, copy_slot.fusion);
  };
  add({.operands = {operand_of(op.scalar[0]), Operand{.place = exec}},
       .dst = combined,
       .flag_out = slots(slot::scc),
       .form = Form::scalars},
      op.primitive->fusion);
  copy(op.dst, op.primitive->fusion.detail != 0 ? exec : combined);
  copy(exec, combined);
}

// Scalar float arithmetic is lowered to work on temporaries in one lane. Slots can stand for
// those.
bool Converter::convert_from_one_lane(Unit unit, u32 address) {
  found_.clear();
  for (const MicroOp& op : unit) {
    const Fusion& fusion = op.primitive->fusion;
    if (fusion.form == Form::exec_override) continue;
    if ((fusion.form != Form::lanes && fusion.form != Form::read_lane) || fusion.usual != nullptr)
      return false;
    Operation& operation = add(operation_for(op, address), fusion);
    operation.form = fusion.form == Form::lanes ? Form::scalars : Form::copy;
    auto& [a, b, c] = operation.operands;
    if (!std::ranges::all_of(std::array{&operation.dst, &a.place, &b.place, &c.place},
                             move_to_slots))
      return false;
  }
  return true;
}

Operation& Converter::add(const Operation& operation, const Fusion& fusion) {
  return found_.emplace_back(operation, &fusion).operation;
}

}  // namespace wavekiln::emu::jit
