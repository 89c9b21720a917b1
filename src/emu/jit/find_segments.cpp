#include "emu/jit/find_segments.h"

#include <algorithm>

#include "emu/interpreter/first_lane.h"
#include "emu/jit/chains.h"
#include "emu/jit/dependences.h"
#include "emu/semantics/integer.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

// Micro-ops that are fused together or not at all, since their temporaries get no rows.
using Unit = std::span<const MicroOp>;

Form form_of(const MicroOp& op) { return op.primitive->fusion.form; }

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
      .form = form_of(locator),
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

// Such code has all the lanes in one batch, and keeps their rows in the host's registers, where no
// lane can be picked by its number. In a longer loop, going round costs little anyway.
bool suits_a_whole_loop(const Segment& segment) {
  return segment.operations.size() <= most_in_one_batch &&
         std::ranges::none_of(segment.operations, [](const Operation& operation) {
           return operation.has_locator() || operation.form == Form::read_lane ||
                  operation.form == Form::pull;
         });
}

class Cutter {
 public:
  explicit Cutter(Block& block) : block_(block) {}

  void run(Compiler& compiler) {
    for (Lowered& lowered : block_.instructions) {
      for (Unit rest = lowered.ops; !rest.empty();) {
        const bool stands_alone =
            form_of(rest[0]) == Form::spread || form_of(rest[0]) == Form::pause;
        const Unit unit = stands_alone ? rest.first(1) : rest;
        add(lowered, unit);
        rest = rest.subspan(unit.size());
      }
    }
    finish();
    if (segments_.empty()) return;
    ++segments_.front().outline.step_count;
    for (Segment& later : std::span(segments_).subspan(1)) ++later.first_step;
    const auto* chains = block_.data.keep(
        std::make_shared<Chains>(compiler, block_.kernel.lane_count(), std::move(segments_)));
    first_->ops.insert(first_->ops.begin() + first_op_,
                       applying(Chains::watch, {.data = chains->get()}));
  }

 private:
  void add(Lowered& lowered, Unit unit) {
    const auto step_count = static_cast<u32>(
        std::ranges::count_if(unit, [](const MicroOp& op) { return !op.is(OpKind::label); }));
    const bool is_wanted = !holds_an_address(lowered) && convert(unit, lowered.address);
    if (!is_wanted || !extend()) {
      finish();
      if (!is_wanted || !extend()) {
        next_step_ += first_ != nullptr ? step_count : 0;
        return finish();
      }
    }
    if (first_ == nullptr) {
      first_ = &lowered;
      first_op_ = unit.data() - lowered.ops.data();
    }
    if (segment_.outline.step_count == 0) segment_.address = lowered.address;
    next_step_ += step_count;
    segment_.outline.step_count += step_count;
    const bool ends_instruction = &unit.back() == &lowered.ops.back();
    segment_.end = {lowered.address, ends_instruction && !unit.back().is(OpKind::branch)};
    if (form_of(unit.back()) == Form::branch) finish_with(unit.back());
  }

  void finish_with(const MicroOp& branch) {
    Outline& outline = segment_.outline;
    outline.ends_with_branch = true;
    outline.tested = branch.src[0];
    outline.branches_if_set = branch.primitive->fusion.detail != 0;
    outline.is_loop = segments_.empty() && suits_a_whole_loop(segment_) &&
                      branch.scalar[0].constant == block_.instructions.front().pc;
    outline.has_one_batch = outline.is_loop;
    finish();
  }

  // Fills `pending_`, and says whether the JIT can do all of the unit.
  bool convert(Unit unit, u32 address) {
    pending_.clear();
    for (auto op = unit.begin(); op != unit.end(); ++op) {
      if (op->is(OpKind::label)) continue;
      const Fusion* fusion = &op->primitive->fusion;
      switch (fusion->form) {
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
          if (op == unit.end() || (form_of(*op) != Form::load && form_of(*op) != Form::store))
            return false;
          if (!is_fusable(pending_.emplace_back(access_for(locator, *op, address), fusion).first))
            return false;
          break;
        }
        case Form::pull: pending_.emplace_back(pull_for(*op), fusion); break;
        case Form::read_lane:
          pending_.emplace_back(operation_for(*op, address), fusion);
          if (fusion->detail != 0)
            pending_.back().first.operands[2] = {.place = exec_of(block_.kernel.lane_count())};
          break;
        default: pending_.emplace_back(operation_for(*op, address), fusion);
      }
    }
    return true;
  }

  void convert_on_exec(const MicroOp& op) {
    const Place exec = slots(slot::exec, op.dst.count);
    const Place combined = slots(slot::discard, op.dst.count);
    const auto copy = [&](Place to, Place from) {
      pending_.emplace_back(
          Operation{.operands = {Operand{.place = from}}, .dst = to, .form = Form::copy},
          &copy_slot.fusion);
    };
    pending_.emplace_back(Operation{.operands = {operand_of(op.scalar[0]), Operand{.place = exec}},
                                    .dst = combined,
                                    .flag_out = slots(slot::scc),
                                    .form = Form::scalars},
                          &op.primitive->fusion);
    copy(op.dst, op.primitive->fusion.detail != 0 ? exec : combined);
    copy(exec, combined);
  }

  // Scalar float arithmetic is lowered to work on temporaries in one lane. Slots can stand for
  // those.
  bool convert_from_one_lane(Unit unit, u32 address) {
    pending_.clear();
    for (const MicroOp& op : unit) {
      const Fusion& fusion = op.primitive->fusion;
      if (fusion.form == Form::exec_override) continue;
      if ((fusion.form != Form::lanes && fusion.form != Form::read_lane) || fusion.usual != nullptr)
        return false;
      Operation& operation = pending_.emplace_back(operation_for(op, address), &fusion).first;
      operation.form = fusion.form == Form::lanes ? Form::scalars : Form::copy;
      auto& [a, b, c] = operation.operands;
      if (!std::ranges::all_of(std::array{&operation.dst, &a.place, &b.place, &c.place},
                               move_to_slots))
        return false;
    }
    return true;
  }

  // With the pending operations. If it cannot, the segment has to be finished.
  bool extend() {
    const auto is_admitted = [&](auto& pending) { return dependences_.admit(pending.first); };
    if (segment_.operations.size() + pending_.size() > most_operations ||
        !std::ranges::all_of(pending_, is_admitted))
      return false;
    for (const auto& [operation, fusion] : pending_) {
      segment_.operations.push_back(operation);
      segment_.fusions.push_back(fusion);
    }
    return true;
  }

  void finish() {
    segment_.first_step = next_step_ - segment_.outline.step_count;
    if (segment_.outline.step_count > 0) segments_.push_back(std::move(segment_));
    segment_ = {};
    dependences_ = {};
  }

  Block& block_;
  // Where the first segment begins. Steps are counted from there.
  Lowered* first_ = nullptr;
  std::ptrdiff_t first_op_ = 0;
  u32 next_step_ = 0;

  std::vector<Segment> segments_;
  Segment segment_;
  Dependences dependences_;
  std::vector<std::pair<Operation, const Fusion*>> pending_;
};

}  // namespace

void find_segments(Block& block, Compiler& compiler) { Cutter(block).run(compiler); }

}  // namespace wavekiln::emu::jit
