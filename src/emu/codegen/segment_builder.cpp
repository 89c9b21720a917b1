#include "emu/codegen/segment_builder.h"

#include "emu/codegen/accesses.h"
#include "emu/codegen/pieces.h"
#include "emu/interpreter/first_lane.h"
#include "support/try.h"

namespace wavekiln::emu::jit {
namespace {

using llvm::Value;
using Form = Fusion::Form;

// Those of OneLane's members.
struct Arguments {
  std::array<Value*, 3> operands;
  Value* uniform;
  Value* flag;
  Value* lane;

  Result<Value*> given_to(llvm::Function* function, Inliner& inliner) const {
    return inliner.call(*function, {operands[0], operands[1], operands[2], uniform, flag, lane});
  }
};

class SegmentBuilder {
 public:
  SegmentBuilder(const Recipe& recipe, SemanticLibrary& library, Surroundings around)
      : recipe_(recipe),
        library_(library),
        around_(around),
        slots_(around.slots),
        loop_(around, recipe),
        inliner_(loop_.early, loop_.body, loop_.batch.size),
        late_inliner_(loop_.late, loop_.late, 1),
        rows_(loop_.body, inliner_, slots_.registers(), loop_.batch, recipe.overwritten_inputs),
        accesses_(around, loop_, inliner_, rows_, recipe) {}

  // With `is_rehearsed`, it is known that there will be no doubts.
  Result<> build(bool is_rehearsed) {
    TRY(add_all());
    const std::vector<Value*> doubts = is_rehearsed ? std::vector<Value*>() : doubts_of_all();
    give_up_on(doubts, around_.abandoned);
    if (doubts.empty()) rows_.drop_kept_inputs();
    if (loop_.is_short_of_registers)
      compute_when_needed(*loop_.body.GetInsertBlock(), rows_.loads());
    slots_.commit(loop_.late, recipe_.outline.live);
    loop_.close();
    return {};
  }

  // Code that changes nothing, and refuses if it has any doubt. Gives its length for one batch.
  Result<std::size_t> build_rehearsal() {
    TRY(add_all());
    const std::vector<Value*> doubts = doubts_of_all(LookAt::factors);
    rows_.drop_all_stores();
    const std::size_t length = work_needed_for(doubts, *loop_.body.GetInsertBlock());
    give_up_on(doubts, around_.refused);
    loop_.close();
    return length;
  }

 private:
  std::vector<Value*> doubts_of_all(LookAt place = LookAt::sums) {
    std::vector<Value*> doubts = inliner_.doubts(loop_.batch.active, place);
    llvm::append_range(doubts, late_inliner_.doubts(loop_.batch.active));
    return doubts;
  }

  void give_up_on(const std::vector<Value*>& doubts, llvm::BasicBlock* exit) {
    around_.frame.require(loop_.late, loop_.late.CreateNot(loop_.any_of(doubts)), exit);
  }

  Result<> add_all() {
    for (const auto [slot, value] : recipe_.steady_slots) {
      Value* expected = loop_.early.getInt32(value);
      require(loop_.early.CreateICmpEQ(slots_.read(loop_.early, {.place = slots(slot)}), expected));
      slots_.assume(slots(slot), expected);
    }
    std::map<unsigned, const Operation*> last_writers;
    for (const Operation& operation : recipe_.operations) {
      for (unsigned row = operation.dst.first; operation.dst.is_vgpr() && row < operation.dst.end();
           ++row)
        last_writers[row] = &operation;
    }
    for (const auto& [operation, names] : llvm::zip_equal(recipe_.operations, recipe_.functions)) {
      const auto [name, guard] = names;
      if (!guard.empty()) TRY(add_guard(operation, TRY(library_.find(guard))));
      Value* flags = operation.on_flags != 0 ? combined_flags(operation) : nullptr;
      TRY(add(operation, name.empty() ? SemanticFunction() : TRY(library_.find(name))));
      if (flags != nullptr) lane_flags_.emplace_back(operation.result(), flags);
      for (const auto [row, writer] : last_writers) {
        if (writer == &operation && recipe_.outline.live.has_row(row))
          rows_.store(row, keeps_inactive_lanes(row, operation.dst));
      }
    }
    return {};
  }

  // In a region, a pair of rows stays one value if both are treated alike.
  [[nodiscard]] bool keeps_inactive_lanes(Row row, Place result) const {
    const Registers& live = recipe_.outline.live_in_inactive_lanes;
    if (!around_.frame.group || result.count != 2) return live.has_row(row);
    return live.has_row(result.first) || live.has_row(result.first + 1);
  }

  Result<> add(const Operation& operation, const SemanticFunction& function) {
    switch (operation.form) {
      case Form::lanes: return add_on_lanes(operation, function);
      case Form::scalars: return add_on_scalars(operation, function);
      case Form::linear: return add_linear(operation, function);
      case Form::bounded: return add_bounded(operation, function);
      case Form::copy: add_copy(operation); break;
      case Form::read_lane: add_read_lane(operation); break;
      case Form::spread: add_spread(operation); break;
      case Form::pull:
      case Form::uniform_load:
      case Form::contiguous_load:
      case Form::contiguous_store:
      case Form::scalar_load:
      case Form::in_global:
      case Form::in_lds:
      case Form::in_scratch: add_access(operation); break;
      default: return refusal("a micro-op cannot be fused");
    }
    return {};
  }

  void require(Value* condition) { around_.frame.require(loop_.early, condition, around_.refused); }

  Builder& builder_of(const Operation& operation) {
    return operation.is_late ? loop_.late : loop_.early;
  }

  Arguments arguments_of(const Operation& operation) {
    Builder& builder = builder_of(operation);
    Arguments arguments{.uniform = slots_.read(builder, operation.uniform),
                        .flag = builder.getFalse(),
                        .lane = builder.getInt32(0)};
    for (auto [argument, operand] : llvm::zip_equal(arguments.operands, operation.operands))
      argument = operand.place.file == Place::File::rows ? rows_.read(operand.place)
                                                         : slots_.read(builder, operand);
    return arguments;
  }

  void write_slots(Builder& builder, Place place, Value* value) {
    slots_.write(builder, place, value);
    std::erase_if(lane_flags_, [&](const auto& flags) { return flags.first.overlaps(place); });
  }

  Value* flags_in(const Operand& mask) {
    const auto known = std::ranges::find(lane_flags_, mask.place, &std::pair<Place, Value*>::first);
    if (known != lane_flags_.end()) return known->second;
    Value* flags = loop_.lanes_in(slots_.read(loop_.early, mask));
    if (mask.place) lane_flags_.emplace_back(mask.place, flags);
    return flags;
  }

  Value* combined_flags(const Operation& operation) {
    Builder& body = loop_.body;
    Value* first = flags_in(operation.source());
    Value* second = operation.form == Form::copy ? first : flags_in(operation.operands[1]);
    const auto entry = [&](unsigned index) {
      return llvm::ConstantInt::getBool(first->getType(), (operation.on_flags >> index & 1) != 0);
    };
    return body.CreateSelect(first, body.CreateSelect(second, entry(3), entry(2)),
                             body.CreateSelect(second, entry(1), entry(0)));
  }

  Arguments arguments_on_lanes(const Operation& operation, const SemanticFunction& function) {
    Arguments arguments = arguments_of(operation);
    if (operation.flag_in) arguments.flag = flags_in({.place = operation.flag_in});
    if (!function.value->getArg(5)->use_empty() || !function.flag->getArg(5)->use_empty())
      arguments.lane = loop_.lane_numbers();
    return arguments;
  }

  Result<> add_guard(const Operation& operation, const SemanticFunction& guard) {
    Value* holds = TRY(arguments_on_lanes(operation, guard).given_to(guard.flag, inliner_));
    inliner_.doubt(inliner_.builder_for(holds).CreateNot(holds));
    return {};
  }

  Result<> add_on_lanes(const Operation& operation, const SemanticFunction& function) {
    const Arguments arguments = arguments_on_lanes(operation, function);
    if (operation.dst)
      rows_.write(operation.dst, TRY(arguments.given_to(function.value, inliner_)));
    if (!operation.flag_out) return {};
    Value* flags = inliner_.in_all_lanes(TRY(arguments.given_to(function.flag, inliner_)));
    write_slots(loop_.late, operation.flag_out, loop_.mask_of(flags));
    lane_flags_.emplace_back(operation.flag_out, flags);
    return {};
  }

  Result<> add_on_scalars(const Operation& operation, const SemanticFunction& function) {
    Builder& builder = builder_of(operation);
    Inliner& inliner = operation.is_late ? late_inliner_ : inliner_;
    Arguments arguments = arguments_of(operation);
    arguments.flag = builder.CreateIsNotNull(slots_.read(builder, {.place = operation.flag_in}));
    if (operation.gate != 0) {
      Value* condition = arguments.operands[operation.gate - 1];
      Value* exec = arguments.operands[2 - operation.gate];
      condition = builder.CreateZExtOrTrunc(condition, exec->getType());
      Value* is_mixed =
          builder.CreateICmpNE(condition, builder.CreateAShr(condition, bits_in(exec) - 1));
      inliner.doubt(builder.CreateOr(is_mixed, builder.CreateIsNull(exec)));
    }
    if (operation.dst) {
      Value* result = TRY(arguments.given_to(function.value, inliner));
      // Slots are stored only after the search for NaNs, to which this stands for that use.
      builder.CreateFreeze(result);
      write_slots(builder, operation.dst, result);
    }
    if (operation.flag_out)
      write_slots(builder, operation.flag_out, TRY(arguments.given_to(function.flag, inliner)));
    return {};
  }

  void add_copy(const Operation& operation) {
    Builder& builder = builder_of(operation);
    write_slots(builder, operation.result(), slots_.read(builder, operation.source()));
  }

  void add_read_lane(const Operation& operation) {
    Builder& early = loop_.early;
    Value* given = slots_.read(early, operation.operands[2]);
    Value* lane = operation.detail != 0 ? loop_.first_lane_in(given) : loop_.within_wave(given);
    write_slots(early, operation.dst, loop_.load_lane(operation.operands[0].place.first, lane));
  }

  // Of a value and a span.
  Result<Value*> call_check(const Fusion& check, Value* value, i32 span) {
    Builder& early = loop_.early;
    Value* zero = early.getInt32(0);
    const Arguments arguments{{value, early.getInt32(bits_of(span)), zero}, zero, zero, zero};
    return arguments.given_to(TRY(library_.find(check.function->name())).value, inliner_);
  }

  Result<> write_first_lane(const Operation& operation, const SemanticFunction& function,
                            const Arguments& arguments) {
    Builder& early = loop_.early;
    if (operation.dst)
      write_slots(early, operation.dst, TRY(arguments.given_to(function.value, inliner_)));
    if (!operation.flag_out) return {};
    Value* flag = TRY(arguments.given_to(function.flag, inliner_));
    write_slots(early, operation.flag_out,
                early.CreateSelect(flag, loop_.all_lanes, early.getInt64(0)));
    return {};
  }

  Result<> add_linear(const Operation& operation, const SemanticFunction& function) {
    Builder& early = loop_.early;
    Arguments arguments = arguments_of(operation);
    Value* flags =
        early.CreateZExt(slots_.read(early, {.place = operation.flag_in}), early.getInt64Ty());
    arguments.flag = early.CreateIsNotNull(flags);
    Value* flags_agree =
        early.CreateOr(early.CreateNot(arguments.flag), early.CreateICmpEQ(flags, loop_.all_lanes));
    Value* crosses = TRY(call_check(
        fused_crosses_sign, TRY(arguments.given_to(function.value, inliner_)), operation.offset));
    require(early.CreateAnd(flags_agree, early.CreateIsNull(crosses)));
    return write_first_lane(operation, function, arguments);
  }

  Result<> add_bounded(const Operation& operation, const SemanticFunction& function) {
    Builder& early = loop_.early;
    const Arguments arguments = arguments_of(operation);
    Value* first = early.CreateZExt(arguments.operands[operation.detail], early.getInt64Ty());
    Value* varying = TRY(call_check(fused_varying_bits, first, operation.offset));
    const auto at = [&](Value* operand) -> Result<Value*> {
      Arguments changed = arguments;
      changed.operands[operation.detail] = operand;
      return early.CreateZExt(TRY(changed.given_to(function.value, inliner_)), early.getInt64Ty());
    };
    Value* highest = TRY(at(early.CreateOr(first, varying)));
    Value* lowest = TRY(at(early.CreateAnd(first, early.CreateNot(varying))));
    require(early.CreateICmpEQ(early.CreateSub(highest, lowest),
                               early.CreateAnd(varying, operation.passed_bits)));
    return write_first_lane(operation, function, arguments);
  }

  void add_spread(const Operation& operation) {
    Builder& early = loop_.early;
    Value* first = slots_.read(early, operation.operands[0]);
    const auto counted = [&](Builder& builder, Value* lanes) {
      const auto count = llvm::cast<llvm::VectorType>(lanes->getType())->getElementCount();
      Value* stride = llvm::ConstantInt::get(lanes->getType(), bits_of(operation.offset));
      return builder.CreateAdd(early.CreateVectorSplat(count, first),
                               builder.CreateMul(lanes, stride));
    };
    // It writes inactive lanes too. With no first-lane work in the segment, the row holds nothing.
    if (recipe_.outline.exec_grain < around_.frame.shape.lane_count) {
      auto* row = llvm::FixedVectorType::get(early.getInt32Ty(), around_.frame.shape.lane_count);
      early.CreateAlignedStore(
          counted(early, early.CreateStepVector(row)),
          early.CreatePtrAdd(slots_.registers(),
                             early.getInt64(offset_of_row(operation.dst.first))),
          llvm::Align(alignof(Lanes)));
    }
    rows_.write(operation.dst,
                operation.offset == 0 ? first : counted(loop_.body, loop_.lane_numbers()));
  }

  void add_access(const Operation& operation) {
    if (operation.is_store) return accesses_.store(operation);
    for (unsigned at = operation.dst.first; Value* dword : accesses_.load(operation)) {
      operation.works_on_rows() ? rows_.write(rows(at), dword)
                                : write_slots(loop_.early, slots(at), dword);
      ++at;
    }
  }

  const Recipe& recipe_;
  SemanticLibrary& library_;
  Surroundings around_;
  SlotValues& slots_;
  LaneLoop loop_;
  Inliner inliner_;
  Inliner late_inliner_;
  RowValues rows_;
  Accesses accesses_;
  std::vector<std::pair<Place, Value*>> lane_flags_;  // Masks that the body has as vectors.
};

// Code that may be abandoned has to keep each input that it overwrites. Where there are many, as
// the sums of a matrix product are, it is quicker to settle the doubts first, in a *rehearsal*.
// That must see the same values, so the segment may touch no memory that another thread could
// change. Says whether it has built one.
Result<bool> rehearse(const Recipe& recipe, SemanticLibrary& library, Surroundings around) {
  constexpr std::size_t least_inputs = 16;
  constexpr std::size_t work_per_input = 3;
  const auto cannot_repeat = [](const Operation& operation) {
    return operation.may_reach_allocations() || operation.is_store ||
           operation.form == Form::spread;
  };
  const std::size_t inputs = recipe.overwritten_inputs.size();
  if (inputs < least_inputs || recipe.outline.has_one_batch ||
      llvm::any_of(recipe.operations, cannot_repeat))
    return false;

  Builder& builder = around.frame.builder;
  llvm::BasicBlock* before = builder.GetInsertBlock();
  llvm::BasicBlock* rehearsal = around.frame.new_block();
  builder.SetInsertPoint(rehearsal);
  SlotValues slots = around.slots;
  const std::size_t length =
      TRY(SegmentBuilder(recipe, library, {around.frame, slots, around.refused, around.refused})
              .build_rehearsal());
  if (length > work_per_input * inputs) {
    builder.CreateUnreachable();
    builder.SetInsertPoint(before);
    return false;
  }
  llvm::BranchInst::Create(rehearsal, before);
  return true;
}

}  // namespace

Result<> build_segment(const Recipe& recipe, SemanticLibrary& library, Surroundings around) {
  const bool is_rehearsed = TRY(rehearse(recipe, library, around));
  return SegmentBuilder(recipe, library, around).build(is_rehearsed);
}

Value* is_branch_taken(const Outline& outline, Builder& builder, SlotValues& slots) {
  Value* tested = slots.read(builder, {.place = outline.tested});
  return outline.branches_if_set ? builder.CreateIsNotNull(tested) : builder.CreateIsNull(tested);
}

}  // namespace wavekiln::emu::jit
