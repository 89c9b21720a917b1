#include "emu/lower/vector_op.h"

#include <algorithm>
#include "emu/lower/dpp.h"
#include "emu/lower/float_modes.h"
#include "emu/semantics/conversion.h"

namespace wavekiln::emu {
namespace {

namespace modifier = isa::modifier;

enum class SdwaUnused : u8 { pad, sign_extend, preserve };

void copy_mask(Wave& wave, const Step& step) {
  wave.set_mask(step.flag_out, wave.mask(step.flag_in));
}

class VectorLowering {
 public:
  VectorLowering(Emitter& emitter, const LaneFunction& function, const Quirks& quirks)
      : emitter_(emitter),
        quirks_(quirks),
        function_(quirks.saturating && emitter.bits(Field::clamp) != 0 ? quirks.saturating
                                                                       : function),
        signature_(function_.signature) {}

  void lower() {
    if (emitter_.has(Field::src0_sel) && quirks_.form != Form::ordinary)
      emitter_.unsupported("with SDWA");
    switch (quirks_.form) {
      case Form::ordinary: lower_ordinary(); break;
      case Form::packed: lower_packed(); break;
      case Form::dot:
      case Form::dot_of_small: lower_dot(); break;
      case Form::scalar: lower_scalar(); break;
      default: lower_mixed(); break;
    }
    end_dpp(emitter_);
    if (quirks_.writes_exec)
      emitter_.emit(plain<copy_mask, {}, Fusion::Form::copy>,
                    {.flag_in = result_mask(), .flag_out = emitter_.mask(slot::exec)});
  }

 private:
  [[nodiscard]] bool has_modifier(unsigned index, unsigned bit) const {
    return emitter_.has_modifier(index, bit);
  }

  Row raw_source(unsigned index) {
    const ValueType type = is_packed_in_pairs() ? type_of<u64> : signature_.parameters[index];
    const Row value = source_row(emitter_, quirks_.sources[index], type);
    return index == 0 ? begin_dpp(emitter_, value, type.dwords()) : value;
  }

  std::array<Row, 3> raw_sources() {
    std::array<Row, 3> sources{};
    for (unsigned index = 0; index < signature_.operand_count; ++index)
      sources[index] = raw_source(index);
    return sources;
  }

  [[nodiscard]] bool quiets_sources() const {
    return quirks_.picks_a_source && !emitter_.mode().is_ieee();
  }

  Row under_mode(Row value, ValueType type) {
    if (!quirks_.sees_denormals) value = flush_input(emitter_, value, type);
    return quiets_sources() ? quiet_nans(emitter_, value, type) : value;
  }

  Row with_sign_modifiers(Row value, unsigned index, ValueType type) {
    return apply_sign(emitter_, value, type, has_modifier(index, modifier::absolute),
                      has_modifier(index, modifier::negate));
  }

  [[nodiscard]] bool is_in_high_half(unsigned index) const {
    const Field field = quirks_.sources[index];
    if (quirks_.reads_high_half || emitter_.instruction()[field].is_high_half) return true;
    if (signature_.parameters[index].bits != 16) return false;
    return field == Field::vdst ? writes_high_half(emitter_)
                                : has_modifier(index, modifier::op_sel);
  }

  // What the function gets for a raw source.
  Row modified(Row value, unsigned index) {
    const ValueType type = signature_.parameters[index];
    Part part =
        index < 2 ? sdwa_part(emitter_, index == 0 ? Field::src0_sel : Field::src1_sel) : Part{};
    if (is_in_high_half(index)) part = high_half;
    if (part.offset != 0 || part.size < std::min<unsigned>(type.bits, 32)) {
      value = read_part(emitter_, value, part, has_modifier(index, modifier::sign_extend));
    }
    return under_mode(with_sign_modifiers(value, index, type), type);
  }

  [[nodiscard]] bool is_packed_in_pairs() const {
    return quirks_.form == Form::packed && signature_.result.bits == 32;
  }

  // One half of a packed source. The low half of the result goes by op_sel and neg_lo, and the high
  // half by op_sel_hi and neg_hi.
  Row half_of(Row whole, unsigned index, bool for_high) {
    const bool reads_high =
        emitter_.has(modifier_fields[index])
            ? has_modifier(index, for_high ? modifier::op_sel_high : modifier::op_sel)
            : for_high;
    const bool negates = quirks_.form != Form::dot_of_small &&
                         has_modifier(index, for_high ? modifier::negate_high : modifier::negate);
    if (is_packed_in_pairs()) {
      // GFX12 has one dword of an SGPR or a constant for both halves.
      const bool has_two =
          emitter_.processor().major < 12 || emitter_.is_vgpr(quirks_.sources[index]);
      return apply_sign(emitter_, whole + (reads_high && has_two ? 1 : 0), type_of<f32>, false,
                        negates);
    }
    const Row half = reads_high ? read_part(emitter_, whole, high_half) : whole;
    return apply_sign(emitter_, half, type_of<f16>, false, negates);
  }

  Row pack(Row low, Row high) { return replace_part(emitter_, high, low, high_half); }

  // Whether a source is an SGPR or a constant that nothing has to be done to.
  [[nodiscard]] bool can_stay_scalar(unsigned index) const {
    const ValueType type = signature_.parameters[index];
    return !emitter_.is_vgpr(quirks_.sources[index]) &&
           emitter_.bits(modifier_fields[index]) == 0 && !emitter_.has(Field::src0_sel) &&
           !quiets_sources() && !(type.is_float && emitter_.mode().flushes_inputs(type.is_f32()));
  }

  [[nodiscard]] ScalarVariant best_variant() const {
    unsigned scalars = 0;
    for (unsigned index = 0; index < signature_.operand_count; ++index)
      scalars |= can_stay_scalar(index) ? 1U << index : 0;
    for (const ScalarVariant& variant : function_.variants) {
      if ((variant.operands & ~scalars) == 0) return variant;
    }
    return {0, function_.primitive};
  }

  // The 32-bit encodings have no field for a mask, and mean VCC.
  [[nodiscard]] Place source_mask() const {
    if (signature_.operand_count == 3 || !emitter_.has(Field::src2))
      return emitter_.mask(slot::vcc);
    return emitter_.source_sgprs(Field::src2, emitter_.lane_count() / 32);
  }

  [[nodiscard]] Place result_mask() const {
    if (quirks_.writes_exec && emitter_.processor().is_rdna()) return emitter_.mask(slot::discard);
    return emitter_.has(Field::sdst) ? emitter_.sgprs(Field::sdst, emitter_.lane_count() / 32)
                                     : emitter_.mask(slot::vcc);
  }

  Row into_temporary(MicroOp op) {
    op.dst.first = emitter_.temporary(op.dst.count);
    op.obeys_exec = false;
    return emit_rounded(emitter_, signature_, op);
  }

  Row finished(std::array<Row, 3> sources) {
    return finish_result(emitter_, into_temporary(applying(function_, {}, sources)),
                         signature_.result);
  }

  [[nodiscard]] bool keeps_other_half() const {
    if (signature_.result.bits != 16 || emitter_.has(Field::dst_sel)) return false;
    if (emitter_.processor().always_zeroes_high_half()) return false;
    if (emitter_.processor().is_rdna()) return true;
    if (quirks_.high_half == HighHalf::by_encoding) return emitter_.has(isa::has_op_sel);
    return quirks_.high_half == HighHalf::kept || has_modifier(0, modifier::dst_op_sel);
  }

  Row into_part_of_destination(Row value, Part part) {
    return replace_part(emitter_, value, source_row(emitter_, Field::vdst, type_of<u32>), part);
  }

  // Moves the result to the part of the register that SDWA or op_sel names.
  Row place(Row value) {
    if (keeps_other_half()) {
      return into_part_of_destination(value, writes_high_half(emitter_) ? high_half : low_half);
    }
    const Part part = sdwa_part(emitter_, Field::dst_sel);
    if (part.size == 32) return value;
    const auto unused = static_cast<SdwaUnused>(emitter_.bits(Field::dst_unused));
    if (unused == SdwaUnused::preserve) return into_part_of_destination(value, part);
    return compute(
        emitter_,
        unused == SdwaUnused::pad ? simd<sem::write_part<u32>> : simd<sem::write_part<i32>>,
        {value}, constant(bits_of(part)));
  }

  // With everything but the number of its destination.
  MicroOp with_operands() {
    const auto [scalars, primitive] = best_variant();
    MicroOp op = applying(*primitive, applying(function_, {}, {}));
    if (quirks_.uniform != Field::none) op.scalar[0] = constant(emitter_.bits(quirks_.uniform));
    if (signature_.takes_flag) op.flag_in = source_mask();
    if (signature_.gives_flag) op.flag_out = result_mask();
    if (emitter_.bits(Field::clamp) == 0) op.on_first_lane = quirks_.on_progressions;
    for (unsigned index = 0, used = 0; index < signature_.operand_count; ++index) {
      if ((scalars >> index & 1) != 0) {
        op.scalar[used++] = emitter_.scalar(quirks_.sources[index], signature_.parameters[index]);
        op.src[index] = {};
      } else {
        op.src[index].first = modified(raw_source(index), index);
      }
    }
    return op;
  }

  void lower_ordinary() {
    MicroOp op = with_operands();
    const ValueType result = signature_.result;
    if (result.bits == 0) {
      emitter_.emit(op);
    } else if (needs_finishing(emitter_, result) || keeps_other_half() ||
               sdwa_part(emitter_, Field::dst_sel).size != 32 || emitter_.mode().indexes_vgprs()) {
      const Row value = finish_result(emitter_, into_temporary(op), result);
      write_destination(emitter_, place(value), result.dwords());
    } else {
      op.dst = emitter_.vgprs(Field::vdst, result.dwords());
      emit_rounded(emitter_, signature_, op);
    }
  }

  // These obey the float modes as vector instructions do, so they run as one, in lane 0.
  void lower_scalar() {
    std::array<Row, 3> sources = raw_sources();
    override_exec(emitter_, 0, first_lanes(1));
    for (unsigned index = 0; index < signature_.operand_count; ++index)
      sources[index] = modified(sources[index], index);
    if (signature_.gives_flag) {
      MicroOp comparison = applying(function_, {}, sources);
      comparison.flag_out = slots(slot::scc);
      emitter_.emit(comparison);
      return restore_exec(emitter_);
    }
    const Row result = finished(sources);
    restore_exec(emitter_);
    copy_to_slots(emitter_, emitter_.sgprs(emitter_.has(Field::sdst) ? Field::sdst : Field::vdst),
                  result);
  }

  void lower_packed() {
    std::array<Row, 3> lows{};
    std::array<Row, 3> highs{};
    for (unsigned index = 0; index < signature_.operand_count; ++index) {
      const Row whole = raw_source(index);
      lows[index] = under_mode(half_of(whole, index, false), signature_.parameters[index]);
      highs[index] = under_mode(half_of(whole, index, true), signature_.parameters[index]);
    }
    const Row low = finished(lows);
    const Row high = finished(highs);
    if (is_packed_in_pairs()) return write_destination_pair(emitter_, low, high);
    write_destination(emitter_, pack(low, high));
  }

  void lower_dot() {
    std::array<Row, 3> sources = raw_sources();
    for (const unsigned index : {0, 1}) {
      const unsigned ignored = quirks_.form == Form::dot_of_small ? modifier::negate : 0;
      if ((emitter_.bits(modifier_fields[index]) & ~ignored) == modifier::op_sel_high) continue;
      const Row low = half_of(sources[index], index, false);
      sources[index] = pack(low, half_of(sources[index], index, true));
    }
    // On the sum, neg_hi means abs.
    if (signature_.result.is_float) sources[2] = with_sign_modifiers(sources[2], 2, type_of<f32>);
    write_destination(emitter_, finished(sources));
  }

  Row mixed_source(unsigned index) {
    Row value = raw_source(index);
    const isa::Operand& operand = emitter_.instruction()[quirks_.sources[index]];
    // LLVM decodes a float constant as f16 even where op_sel_hi says that the source is f32.
    const bool is_float_constant =
        operand.kind == isa::Operand::Kind::constant && static_cast<i64>(operand.value) > 64;
    const LaneFunction& widen =
        quirks_.mixes_bf16 ? simd<sem::from_bf16> : simd<sem::to_float<f32, f16>>;
    if (has_modifier(index, modifier::op_sel_high)) {
      if (has_modifier(index, modifier::op_sel)) value = read_part(emitter_, value, high_half);
      value = compute(emitter_, widen,
                      {quirks_.mixes_bf16 ? value : flush_input(emitter_, value, type_of<f16>)});
    } else if (is_float_constant) {
      value = compute(emitter_, widen, {value});
    }
    return under_mode(with_sign_modifiers(value, index, type_of<f32>), type_of<f32>);
  }

  void lower_mixed() {
    const std::array sources{mixed_source(0), mixed_source(1), mixed_source(2)};
    if (quirks_.form == Form::mixed) {
      write_destination(emitter_, finished(sources));
      return;
    }
    const LaneFunction& narrow = simd<sem::to_float<f16, f32>>;
    Row half = 0;
    if (quirks_.mixes_bf16) {
      half = compute(emitter_, simd<sem::to_bf16>, {finished(sources)});
    } else {
      const Row wide = into_temporary(applying(function_, {}, sources));
      half =
          emit_rounded(emitter_, narrow.signature, applying(narrow, emitter_.temporary(), {wide}));
      half = finish_result(emitter_, half, type_of<f16>);
    }
    write_destination(emitter_, into_part_of_destination(
                                    half, quirks_.form == Form::mixed_low ? low_half : high_half));
  }

  Emitter& emitter_;
  const Quirks& quirks_;
  const LaneFunction& function_;
  const Signature& signature_;
};

}  // namespace

Lowering vector_lowering(const LaneFunction& function, const Quirks& quirks) {
  return [=](Emitter& emitter) { VectorLowering(emitter, function, quirks).lower(); };
}

void add_ops(Lowerings& table, std::span<const VectorOp> ops) {
  for (const VectorOp& op : ops) table.add(op.name, vector_lowering(op.function, op.quirks));
}

}  // namespace wavekiln::emu
