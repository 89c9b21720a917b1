#include "emu/passes/progressions.h"

#include <algorithm>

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

std::optional<Plan> plan_for(const FirstLaneFunction& function, const Operands& operands) {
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
  return Plan{function.if_varying[index], function.shape == Shape::passing ? stride : 0, stride};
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
  // The last micro-op is the function, and those before it broadcast its scalar operands.
  [[nodiscard]] std::optional<Operands> operands_of(const Ops& ops) const {
    const MicroOp& op = ops.back();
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

  // Says whether it could.
  bool compute_on_first_lane(Lowered& lowered) {
    Ops& ops = lowered.ops;
    const auto is_broadcast = [](const MicroOp& op) { return op.is(OpKind::broadcast); };
    if (ops.empty() || ops.back().on_first_lane == nullptr ||
        !std::all_of(ops.begin(), ops.end() - 1, is_broadcast))
      return false;

    const MicroOp whole = ops.back();
    const auto operands = operands_of(ops);
    if (!operands) return false;
    const auto plan = plan_for(*whole.on_first_lane, *operands);
    if (!plan || plan->stride > Progressions::widest_stride ||
        whole.dst.end() > row::first_vgpr + followed_vgprs)
      return false;

    const FirstLaneOperands data{operands->sources,
                                 plan->guarded_stride * (block_.kernel.lane_count() - 1),
                                 whole.on_first_lane->shape == Shape::passing ? UINT32_MAX : 0,
                                 {known_, lowered.pc}};
    MicroOp op{.primitive = plan->primitive,
               .flag_in = whole.flag_in,
               .flag_out = whole.flag_out,
               .data = block_.data.keep(data)};
    if (whole.dst) op.dst = slots(first_lane_slot(whole.dst.first), whole.dst.count);
    for (unsigned index = 0; index < op.src.size(); ++index) {
      const Scalar& source = operands->sources[index];
      if (!source.is_constant()) op.src[index] = slots(source.slot, source.dwords);
    }
    ops = {op};
    for (Row row = whole.dst.first; row < whole.dst.end(); ++row)
      known_.set(row, row == whole.dst.first ? plan->stride : 0);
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
