#include "emu/passes/progressions.h"

#include <algorithm>
#include <span>

#include "emu/interpreter/first_lane.h"
#include "emu/interpreter/transfer.h"
#include "emu/passes/shortcuts.h"

namespace wavekiln::emu {
namespace {

using Ops = std::vector<MicroOp>;
using Shape = FirstLaneFunction::Shape;

// The operands of a function, each of which is a scalar or a progression.
struct Operands {
  std::array<Scalar, 3> sources;
  OperandValues strides{};
  unsigned varying = 0;
  unsigned constants = 0;
};

std::optional<u64> linear_stride(const FirstLaneFunction& function, const Operands& operands) {
  if ((operands.varying & function.scaled) != 0 && (function.factors & ~operands.constants) != 0)
    return std::nullopt;
  OperandValues first{};
  OperandValues second = operands.strides;
  for (unsigned index = 0; index < first.size(); ++index) {
    if ((function.factors >> index & 1) != 0)
      first[index] = second[index] = operands.sources[index].constant;
  }
  return function.evaluate(second, {}).value - function.evaluate(first, {}).value;
}

// How to compute a function on the first lane.
struct Plan {
  const Primitive* primitive;
  u64 stride;          // Of the result.
  u32 guarded_stride;  // Of the value whose range is checked when it runs.
};

// Whether constants would make its guard fail for a progression from zero, which the first wave's
// ids are. So it is with `id < 2` and `id & 15`.
bool fails_from_zero(const FirstLaneFunction& function, const Operands& operands, u32 span) {
  if ((operands.varying | operands.constants) != first_lanes(function.operand_count)) return false;
  const auto at = [&](u64 value) {
    OperandValues values{};
    std::ranges::transform(operands.sources, values.begin(), &Scalar::constant);
    values[std::countr_zero(operands.varying)] = value;
    return function.evaluate(values, {}).value;
  };
  const u64 varying = varying_bits(0, span);
  return at(varying) - at(0) != (function.shape == Shape::passing ? varying : 0);
}

std::optional<Plan> plan_for(const FirstLaneFunction& function, const Operands& operands,
                             unsigned lane_count) {
  if ((operands.varying & ~function.may_vary) != 0) return std::nullopt;
  if (function.shape == Shape::linear) {
    const std::optional<u64> stride = linear_stride(function, operands);
    if (!stride) return std::nullopt;
    return Plan{function.if_linear, *stride, static_cast<u32>(*stride)};
  }
  if (operands.varying == 0) return Plan{function.if_linear, 0, 0};
  if (!std::has_single_bit(operands.varying)) return std::nullopt;
  const unsigned index = std::countr_zero(operands.varying);
  const u32 stride = operands.strides[index];
  if (fails_from_zero(function, operands, stride * (lane_count - 1))) return std::nullopt;
  return Plan{function.if_varying[index], function.shape == Shape::passing ? stride : 0, stride};
}

// Each is a micro-op with the broadcasts before it. Empty if the instruction has more than its
// functions, as it does with a modifier.
std::vector<std::span<const MicroOp>> split_into_functions(const Lowered& lowered) {
  std::vector<std::span<const MicroOp>> functions;
  auto first = lowered.ops.begin();
  for (auto op = first; op != lowered.ops.end(); ++op) {
    if (!op->is(OpKind::broadcast)) functions.emplace_back(std::exchange(first, op + 1), op + 1);
  }
  const bool is_dual = lowered.instruction && lowered.instruction->is_dual();
  if (functions.size() != (is_dual ? 2 : 1)) functions.clear();
  return functions;
}

class Follower {
 public:
  Follower(Block& block, const Progressions& on_entry) : block_(block), known_(on_entry) {}

  void run() {
    for (Lowered& lowered : block_.instructions) {
      if (known_.known == 0) return;
      if (!compute_on_first_lane(lowered)) keep_rows_true(lowered.ops, access_along(lowered));
      for (MicroOp& op : lowered.ops) {
        if (op.is(OpKind::branch) || op.is(OpKind::jump)) op.data = block_.data.keep(known_);
      }
      if (known_.has_stride()) continue;
      write_rows(known_.known, lowered.ops, lowered.ops.end());
      known_ = {};
    }
  }

 private:
  // `ops` may broadcast its scalar operands.
  [[nodiscard]] std::optional<Operands> operands_of(const MicroOp& op,
                                                    std::span<const MicroOp> ops) const {
    Operands found;
    for (unsigned index = 0, scalars = 0; index < op.on_first_lane->operand_count; ++index) {
      const Place source = op.src[index];
      if (source.is_vgpr()) {
        const auto stride = known_.stride_of(source);
        if (!stride) return std::nullopt;
        found.sources[index] = in_slots(first_lane_slot(source.first), source.count);
        found.strides[index] = *stride;
        found.varying |= *stride != 0 ? 1U << index : 0;
        continue;
      }
      const auto broadcast = std::ranges::find(ops, source, &MicroOp::dst);
      if (source && broadcast == ops.end()) return std::nullopt;
      found.sources[index] = source ? broadcast->scalar[0] : op.scalar[scalars++];
      found.constants |= found.sources[index].is_constant() ? 1U << index : 0;
    }
    return found;
  }

  // The micro-op that does a function's work on the first lane, and the stride of its result.
  struct OnFirstLane {
    MicroOp op;
    Place result;
    u32 stride;
  };

  std::optional<OnFirstLane> on_first_lane(std::span<const MicroOp> ops, u64 pc) {
    const MicroOp& whole = ops.back();
    const auto operands = whole.on_first_lane != nullptr ? operands_of(whole, ops) : std::nullopt;
    if (!operands) return std::nullopt;
    const auto plan = plan_for(*whole.on_first_lane, *operands, block_.kernel.lane_count());
    if (!plan || plan->stride > Progressions::widest_stride || whole.dst.is_temporary() ||
        whole.dst.end() > row::first_vgpr + followed_vgprs)
      return std::nullopt;

    const FirstLaneOperands data{operands->sources,
                                 plan->guarded_stride * (block_.kernel.lane_count() - 1),
                                 whole.on_first_lane->shape == Shape::passing ? UINT32_MAX : 0,
                                 {known_, pc}};
    MicroOp op{.primitive = plan->primitive,
               .flag_in = whole.flag_in,
               .flag_out = whole.flag_out,
               .data = block_.data.keep(data)};
    if (whole.dst) op.dst = slots(first_lane_slot(whole.dst.first), whole.dst.count);
    for (unsigned index = 0; index < op.src.size(); ++index) {
      const Scalar& source = operands->sources[index];
      if (!source.is_constant()) op.src[index] = slots(source.slot, source.dwords);
    }
    return OnFirstLane{op, whole.dst, static_cast<u32>(plan->stride)};
  }

  // For an instruction that is one function, or in dual issue two. Says whether it could do any.
  //
  // Deoptimising starts the instruction again, so nothing may change while a guard can still fail.
  // Those on the first lane therefore come first, and of two, one result is held back. A function
  // that stays whole still finds the old rows, since only slots have changed.
  bool compute_on_first_lane(Lowered& lowered) {
    const auto functions = split_into_functions(lowered);
    std::vector<OnFirstLane> found;
    Ops whole;
    for (const std::span<const MicroOp> function : functions) {
      if (const auto one = on_first_lane(function, lowered.pc)) {
        found.push_back(*one);
      } else {
        whole.insert(whole.end(), function.begin(), function.end());
      }
    }
    if (found.empty()) return false;

    Ops ops;
    for (const OnFirstLane& one : found) ops.push_back(one.op);
    if (found.size() == 2) {
      const Place held = slots(slot::discard);
      ops.push_back(applying(copy_slot, {.dst = std::exchange(ops[0].dst, held), .src = {held}}));
    }
    ops.insert(ops.end(), whole.begin(), whole.end());
    keep_rows_true(lowered.ops = std::move(ops), 0);
    for (const auto& [op, result, stride] : found) {
      for (unsigned row = result.first; row < result.end(); ++row)
        known_.set(row, row == result.first ? stride : 0);
    }
    return true;
  }

  // Makes one micro-op of a load or store whose address is a progression. Gives the VGPRs that this
  // loads, which it does in every lane.
  VgprSet access_along(Lowered& lowered) {
    Ops& ops = lowered.ops;
    // Deoptimising starts the instruction again, so nothing may have changed before.
    const auto locator = std::ranges::find_if(
        ops, [](const MicroOp& op) { return op.dst || op.label != 0 || op.is(OpKind::locate); });
    if (locator == ops.end() || !can_take_shortcut(locator, ops.end())) return 0;

    const MicroOp& transfer = locator[1];
    const Row low = locator->src[0].first;
    const Row high = locator->src[1].first;
    const auto stride = known_.stride_of(high) == 0 ? known_.stride_of(low) : std::nullopt;
    const bool is_uniform = stride == 0 && !locator->is_store;
    // A temporary stands for half of a register, whose other half is needed too.
    const Place data = locator->is_store ? transfer.src[0] : transfer.dst;
    if (!data.is_vgpr() || (stride != locator->bytes && !is_uniform)) return 0;

    MicroOp& op = *locator;
    op.primitive = is_uniform ? transfer.shortcuts->uniform : transfer.shortcuts->contiguous;
    op.dst = transfer.dst;
    op.src = {slots(first_lane_slot(low)), slots(first_lane_slot(high)), transfer.src[0]};
    op.scalar[1] = {};
    op.data = block_.data.keep(Deoptimisation{known_, lowered.pc});
    ops.erase(locator + 1);
    return vgprs_in(op.dst);
  }

  // Writes the rows that the micro-ops need before them, and forgets those that they change. They
  // need a row that they write too, for its inactive lanes, unless it is `overwritten`.
  void keep_rows_true(Ops& ops, VgprSet overwritten) {
    VgprSet read = 0;
    VgprSet written = 0;
    for (const MicroOp& op : ops) {
      op.for_each_read([&](Place place) { read |= vgprs_in(place); });
      read |= op.reads(state::any_vgpr) ? ~VgprSet{0} : 0;
      written |= vgprs_written_by(op);
    }
    write_rows(read | (written & ~overwritten), ops, ops.begin());
    known_.forget(written);
  }

  void write_rows(VgprSet wanted, Ops& ops, Ops::iterator at) {
    for_each_lane_in(wanted & known_.unwritten, [&](unsigned number) {
      const Row row = row::first_vgpr + number;
      at = 1 + ops.insert(at, {.primitive = &spread,
                               .dst = rows(row),
                               .src = {slots(first_lane_slot(row))},
                               .offset = from_bits<i32>(known_.strides[number])});
    });
    known_.unwritten &= ~wanted;
  }

  Block& block_;
  Progressions known_;
};

}  // namespace

void follow_progressions(Block& block, const Progressions& on_entry) {
  Follower(block, on_entry).run();
}

}  // namespace wavekiln::emu
