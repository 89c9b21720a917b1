#include "diagnose/code/inputs.h"

#include <llvm/ADT/STLExtras.h>

#include "diagnose/code/dataflow.h"
#include "support/text.h"

namespace wavekiln::code {
namespace {

using namespace isa;

constexpr unsigned packed_id_bits = 10;

// What one register is known to hold.
struct Value {
  enum class Kind : std::uint8_t {
    arguments,   // The low half of their address.
    packed_ids,  // From those of axis `detail` on.
    // The rest are garbage, which was first read at `origin`.
    unset_register,  // Of the number `detail`.
    unset_axis,
    past_arguments,  // From the offset `detail`.
  };

  std::uint16_t number = 0;
  Kind kind = Kind::arguments;
  std::uint32_t detail = 0;
  std::optional<Place> origin{};
  // Compilers copy and store registers that they know to hold nothing.
  bool is_copy = true;

  [[nodiscard]] bool is_garbage() const { return kind >= Kind::unset_register; }
};

struct InputState {
  llvm::SmallVector<Value, 8> values;

  [[nodiscard]] const Value* in(const Registers* registers) const {
    if (registers == nullptr) return nullptr;
    const auto* found = std::ranges::find(values, registers->first, &Value::number);
    return found != values.end() ? found : nullptr;
  }

  // Only what holds on every path is kept.
  bool join(const InputState& other) {
    const std::size_t before = values.size();
    llvm::erase_if(values, [&](const Value& mine) {
      return llvm::none_of(other.values, [&](const Value& theirs) {
        return theirs.number == mine.number && theirs.kind == mine.kind &&
               theirs.detail == mine.detail;
      });
    });
    return values.size() != before;
  }
};

// Whether garbage in any source makes garbage of the result.
bool spreads_garbage(const Op& op) {
  if (!op.is(kind::plain_valu | kind::transcendental | kind::salu) || op.merges ||
      op.is(kind::packed | kind::dual_issue | kind::lane_write | kind::partial_write)) {
    return false;
  }
  if (llvm::is_contained(op.constants, 0U) && op.info().group != Group::move) return false;
  switch (op.info().group) {
    case Group::select:
    case Group::pack:
    case Group::swap:
    case Group::indexed_move: return false;
    // A lane mask starts as garbage, and its lanes are then set one by one.
    case Group::scalar_and:
    case Group::scalar_or:
    case Group::scalar_xor: return op.constants[0] || op.constants[1];
    default:
      return !op.info().has(Flag::cancels_equal_sources) || op.reads.size() < 2 ||
             op.reads[0].first != op.reads[1].first;
  }
}

class InputAnalysis {
 public:
  InputAnalysis(const Graph& graph, const KernelDescriptor& descriptor,
                std::uint32_t argument_bytes)
      : graph_(graph), descriptor_(descriptor), argument_bytes_(argument_bytes) {}

  // The registers that are followed are those where ids would be.
  [[nodiscard]] InputState first(const Block& block) const {
    InputState state;
    if (!block.starts_kernel) return state;
    const Processor& processor = graph_.text.processor();
    const auto add = [&](unsigned number, Value::Kind kind, unsigned detail) {
      state.values.push_back({static_cast<std::uint16_t>(number), kind, detail});
    };
    if (descriptor_.wants(UserSgpr::kernarg_pointer))
      add(descriptor_.sgpr_of(UserSgpr::kernarg_pointer), Value::Kind::arguments, 0);
    if (processor.packs_workitem_ids()) add(reg::first_vgpr, Value::Kind::packed_ids, 0);
    for (unsigned number = descriptor_.given_vgprs(processor); number < 3; ++number)
      add(reg::first_vgpr + number, Value::Kind::unset_register, reg::first_vgpr + number);
    for (unsigned number = descriptor_.given_sgprs(processor);
         number < descriptor_.user_sgpr_count(processor) + 3; ++number)
      add(number, Value::Kind::unset_register, number);
    return state;
  }

  void run(const Block& block, InputState& state, Faults& faults) const {
    graph_.for_each_in(block, [&](Place place, const Op& op) {
      if (state.values.empty()) return;
      if (op.info().touch != Touch::none || op.info().has(Flag::is_compare))
        check_uses(op, place, state, faults);
      const auto results = results_of(op, place, state);
      llvm::erase_if(state.values, [&](const Value& value) {
        // The pointer goes with its high half too.
        const Registers held{
            value.number, static_cast<std::uint8_t>(value.kind == Value::Kind::arguments ? 2 : 1)};
        return llvm::any_of(op.writes,
                            [&](const Registers& result) { return result.overlaps(held); });
      });
      state.values.append(results);
      // Any register may be written from here on.
      if (op.info().group == Group::indexed_move || op.opcode == Opcode::s_set_gpr_idx_on)
        state = {};
    });
    if (block.ends_in_call) state = {};
  }

 private:
  using Values = llvm::SmallVector<Value, 2>;

  [[nodiscard]] Values loaded_by(const Op& op, Place place, const InputState& state) const {
    Values values;
    const Value* base = state.in(op.source(Field::sbase));
    if (base == nullptr || base->kind != Value::Kind::arguments ||
        op.source(Field::soffset) != nullptr)
      return values;
    const Registers& result = op.writes.front();
    for (unsigned dword = 0; dword < result.count; ++dword) {
      const std::uint32_t offset = op.immediate + 4 * dword;
      if (offset < argument_bytes_) continue;
      values.push_back({static_cast<std::uint16_t>(result.first + dword),
                        Value::Kind::past_arguments, offset, place, false});
    }
    return values;
  }

  [[nodiscard]] std::optional<Value> unpacked_by(const Op& op, Place place,
                                                 const InputState& state) const {
    const bool is_shift = op.opcode == Opcode::v_lshrrev_b32;
    if (!is_shift && op.opcode != Opcode::v_bfe_u32) return std::nullopt;
    const Value* ids = state.in(op.source(is_shift ? Field::src1 : Field::src0));
    const std::uint32_t shift = op.constants[is_shift ? 0 : 1].value_or(0);
    if (ids == nullptr || ids->kind != Value::Kind::packed_ids || shift == 0 ||
        shift % packed_id_bits != 0)
      return std::nullopt;
    const std::uint32_t axis = ids->detail + shift / packed_id_bits;
    if (axis > 2 || (!is_shift && axis < descriptor_.workitem_id_axes())) return std::nullopt;
    if (axis < descriptor_.workitem_id_axes()) return Value{0, Value::Kind::packed_ids, axis};
    return Value{0, Value::Kind::unset_axis, axis, place, false};
  }

  [[nodiscard]] std::optional<Value> computed_by(const Op& op, Place place,
                                                 const InputState& state) const {
    if (const auto id = unpacked_by(op, place, state)) return id;
    const bool is_move = op.info().group == Group::move;
    for (const Registers& source : op.reads) {
      const Value* held = state.in(&source);
      if (held == nullptr || !spreads_garbage(op)) continue;
      if (!held->is_garbage()) {
        const bool is_copied =
            op.opcode ==
            (held->kind == Value::Kind::arguments ? Opcode::s_mov_b64 : Opcode::v_mov_b32);
        if (is_copied) return *held;
        continue;
      }
      Value value = *held;
      value.origin = held->origin.value_or(place);
      value.is_copy &= is_move;
      return value;
    }
    return std::nullopt;
  }

  [[nodiscard]] Values results_of(const Op& op, Place place, const InputState& state) const {
    if (op.writes.empty() || op.info().has(Flag::is_compare)) return {};
    if (op.is(kind::smem)) return loaded_by(op, place, state);
    std::optional<Value> value = computed_by(op, place, state);
    if (!value || op.writes.front().first == reg::scc) return {};
    value->number = op.writes.front().first;
    return {*value};
  }

  void check_uses(const Op& op, Place place, InputState& state, Faults& faults) const {
    for (const Registers& source : op.reads) {
      const Value* value = state.in(&source);
      if (value == nullptr || !value->is_garbage()) continue;
      const bool is_index = op.info().touch != Touch::none && source.count == 1 &&
                            (source.field == Field::vaddr || source.field == Field::addr ||
                             source.field == Field::soffset);
      if (value->is_copy && !is_index) continue;
      faults.push_back(describe(*value, place));
      // Once is enough.
      llvm::erase_if(state.values, [seen = *value](const Value& other) {
        return other.kind == seen.kind && other.detail == seen.detail;
      });
    }
  }

  [[nodiscard]] Fault describe(const Value& value, Place use) const {
    Fault fault{.rule = "missing-id",
                .severity = Severity::warning,
                .place = use,
                .cause = value.origin,
                .mistake = value.detail + 1};
    const bool has_ids_in_ttmps = graph_.text.processor().has_workgroup_ids_in_ttmps();
    if (value.kind == Value::Kind::past_arguments) {
      fault.rule = "argument-overrun";
      fault.predicate = cat("uses a value from offset ", value.detail,
                            " of its arguments, which have ", count_of(argument_bytes_, "byte"));
      fault.fix =
          "list the argument in .args, and raise .kernarg_segment_size and .amdhsa_kernarg_size";
    } else if (value.kind == Value::Kind::unset_axis) {
      fault.predicate = cat("uses the work-item's ", "xyz"[value.detail],
                            " id, which its descriptor does not ask for");
      fault.fix = cat("set `.amdhsa_system_vgpr_workitem_id ", value.detail, '`');
      fault.is_harmful = true;
    } else {
      fault.predicate = cat("uses ", register_name(value.detail),
                            ", which holds no id and which it has not written");
      if (value.detail < reg::first_vgpr) {
        fault.fix = has_ids_in_ttmps
                        ? "take the workgroup's ids from ttmp9 and ttmp7"
                        : "ask for the id with .amdhsa_system_sgpr_workgroup_id_y or its kin";
      } else {
        fault.fix =
            graph_.text.processor().packs_workitem_ids()
                ? "take the ids from v0, which holds ten bits of each"
                : cat("set `.amdhsa_system_vgpr_workitem_id ", value.detail - reg::first_vgpr, '`');
      }
    }
    return fault;
  }

  const Graph& graph_;
  const KernelDescriptor& descriptor_;
  std::uint32_t argument_bytes_;
};

}  // namespace

void check_inputs(const Graph& graph, const KernelDescriptor& descriptor,
                  std::uint32_t argument_bytes, Faults& faults) {
  const InputAnalysis analysis(graph, descriptor, argument_bytes);
  find_faults<InputState>(
      graph, [&](const Block& block) { return analysis.first(block); },
      [&](auto&&... arguments) { analysis.run(arguments...); }, faults);
}

}  // namespace wavekiln::code
