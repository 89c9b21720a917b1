#include "emu/jit/find_segments.h"

#include <algorithm>
#include <bitset>

#include "emu/interpreter/first_lane.h"
#include "emu/jit/segment.h"

namespace wavekiln::emu::jit {
namespace {

using Form = Fusion::Form;

// Compiling takes more than linear time.
constexpr std::size_t most_operations = 400;
// A loop's code has all the lanes in one batch, and in a longer one the call costs little anyway.
constexpr std::size_t most_operations_in_a_loop = 48;
constexpr std::size_t most_written_rows = row::first_vgpr - row::first_temporary;

Operand operand_of(const Scalar& scalar) {
  return scalar.is_constant() ? Operand{scalar.constant}
                              : Operand{0, slots(scalar.slot, scalar.dwords)};
}

Operation operation_for(const MicroOp& op, u32 address) {
  const Fusion& fusion = op.primitive->fusion;
  Operation operation{.uniform = operand_of(op.scalar[0]),
                      .dst = op.dst,
                      .flag_in = op.reads(state::scc) ? slots(slot::scc) : op.flag_in,
                      .flag_out = op.writes(state::scc) ? slots(slot::scc) : op.flag_out,
                      .offset = op.offset,
                      .form = fusion.form,
                      .detail = fusion.detail,
                      .bytes = op.bytes,
                      .region_hint = op.is(OpKind::transfer) ? region_hint_for(address) : u8{}};
  // An operand that has no row is the next of the scalars.
  for (std::size_t index = 0, scalars = 0; index < op.src.size(); ++index) {
    if (op.src[index]) {
      operation.operands[index].place = op.src[index];
    } else if (scalars < op.scalar.size()) {
      operation.operands[index] = operand_of(op.scalar[scalars++]);
    }
  }
  if (fusion.form == Form::linear || fusion.form == Form::bounded) {
    const auto& data = *static_cast<const FirstLaneOperands*>(op.data);
    std::ranges::transform(data.sources, operation.operands.begin(), operand_of);
    operation.offset = from_bits<i32>(data.span);
    operation.passed_bits = data.passed_bits;
  }
  return operation;
}

// What the operations so far allow to follow them.
class Dependences {
 public:
  // Says whether the operation may, and marks it if it is late.
  bool admit(Operation& operation) {
    const bool is_per_lane = operation.works_on_rows();
    bool needs_late = false;
    operation.for_each_read([&](Place place) {
      needs_late |= any_late(place) && !(is_per_lane && is_only_own_flag(operation, place));
    });
    const bool can_be_late = operation.form == Form::scalars || operation.form == Form::copy;
    if (needs_late && !can_be_late) return false;
    if (has_changed_exec_ && (is_per_lane || operation.follows_progression())) return false;

    operation.is_late = needs_late;
    note_write(operation.dst, needs_late);
    note_write(operation.flag_out, needs_late || is_per_lane);
    if (is_per_lane && operation.flag_out) lane_flags_.push_back(operation.flag_out);
    return written_rows_.count() <= most_written_rows;
  }

 private:
  [[nodiscard]] bool any_late(Place place) const {
    bool found = false;
    for (unsigned slot = place.first; place.file == Place::File::slots && slot < place.end();
         ++slot)
      found |= late_[slot];
    return found;
  }

  // A lane need not wait for the others to read the flag that it has itself given.
  [[nodiscard]] bool is_only_own_flag(const Operation& operation, Place place) const {
    unsigned uses = 0;
    operation.for_each_read([&](Place other) { uses += other == place ? 1 : 0; });
    return uses == 1 && place == operation.flag_in && std::ranges::count(lane_flags_, place) != 0;
  }

  void note_write(Place place, bool is_late) {
    for (unsigned at = place.first; at < place.end(); ++at) {
      if (place.is_vgpr()) written_rows_.set(at);
      if (place.file != Place::File::slots) continue;
      late_[at] = is_late;
      has_changed_exec_ |= at / 2 == slot::exec / 2;
      std::erase_if(lane_flags_, [&](Place flag) { return flag.first <= at && at < flag.end(); });
    }
  }

  std::bitset<slot::count> late_;
  std::bitset<row::count> written_rows_;
  std::vector<Place> lane_flags_;
  bool has_changed_exec_ = false;
};

class Cutter {
 public:
  Cutter(Block& block, Compiler& compiler) : block_(block), compiler_(compiler) {}

  void run() {
    for (Lowered& lowered : block_.instructions) {
      if (lowered.ops.empty()) continue;
      const bool is_wanted = is_fusable(lowered);
      if (is_wanted && extend(lowered)) continue;
      note_branch(lowered.ops.front());
      finish();
      if (is_wanted) extend(lowered);
    }
    finish();
  }

 private:
  // Code with an address in it would be of no use to the next run.
  static bool is_fusable(const Lowered& lowered) {
    return lowered.instruction && lowered.instruction->opcode != isa::Opcode::s_getpc_b64 &&
           std::ranges::none_of(lowered.ops, [](const MicroOp& op) {
             const Form form = op.primitive->fusion.form;
             return form == Form::none || form == Form::branch;
           });
  }

  // Only running it shows whether it comes back to this very block.
  void note_branch(const MicroOp& next) {
    const Fusion& fusion = next.primitive->fusion;
    if (fusion.form != Form::branch || request_.operations.size() > most_operations_in_a_loop)
      return;
    request_.shape.repeats_on = next.src[0];
    request_.shape.repeats_if_set = fusion.detail != 0;
  }

  // By the whole instruction or not at all, since its temporaries get no rows.
  bool extend(Lowered& lowered) {
    const std::size_t before = request_.operations.size();
    for (const MicroOp& op : lowered.ops) {
      const std::type_info* function = op.primitive->fusion.function;
      request_.functions.emplace_back(function != nullptr ? function->name() : "");
      Operation& operation = request_.operations.emplace_back(operation_for(op, lowered.address));
      if (request_.operations.size() <= most_operations && dependences_.admit(operation)) continue;
      request_.operations.resize(before);
      request_.functions.resize(before);
      if (before == 0) dependences_ = {};
      return false;
    }
    if (before == 0) first_ = &lowered;
    return true;
  }

  // Calling the code costs about as much as one step on rows, or as three on slots.
  [[nodiscard]] bool is_worth_compiling() const {
    std::size_t work = 0;
    for (const Operation& operation : request_.operations)
      work += operation.works_on_rows() ? 3 : 1;
    return work >= (compiler_.policy() == Policy::always ? 1 : 6);
  }

  void finish() {
    if (is_worth_compiling()) {
      const auto count = static_cast<i32>(request_.operations.size());
      request_.shape.lane_count = block_.kernel.lane_count();
      const auto* segment =
          block_.data.keep(std::make_shared<Segment>(compiler_, std::move(request_)));
      first_->ops.insert(first_->ops.begin(),
                         applying(fused, {.offset = count, .data = segment->get()}));
    }
    request_ = {};
    dependences_ = {};
  }

  Block& block_;
  Compiler& compiler_;
  Lowered* first_ = nullptr;
  Request request_;
  Dependences dependences_;
};

}  // namespace

void find_segments(Block& block, Compiler& compiler) { Cutter(block, compiler).run(); }

}  // namespace wavekiln::emu::jit
