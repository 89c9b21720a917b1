#include "emu/lower/rows.h"

#include "emu/semantics/integer.h"

namespace wavekiln::emu {
namespace {

// In the VGPR indexing mode, M0 holds an index in bits 7:0, and in bits 12 to 15 whether to add it
// to src0, src1, src2 and vdst. An operand pushed out of range reads v0, and is not written.
unsigned indexing_bit(const Emitter& emitter, Field field) {
  if (field == Field::vdst) return 15;
  // In v_madmk and v_fmamk the literal is the second source, and this is the third.
  if (field == Field::src1 && emitter.has(isa::Flag::multiplies_by_constant)) return 14;
  return 12 + static_cast<u8>(field) - static_cast<u8>(Field::src0);
}

std::optional<Row> indexed(const Wave& wave, const Step& step, Row base) {
  const u32 m0 = wave.get<u32>(slot::m0);
  const Row row = base + (bit_field(m0, step.offset, 1) != 0 ? bit_field(m0, 0, 8) : 0);
  return row < step.scalar[0].constant ? std::optional(row) : std::nullopt;
}

void read_indexed(Wave& wave, const Step& step) {
  wave.rows[step.dst] = wave.rows[indexed(wave, step, step.src[0]).value_or(row::first_vgpr)];
}

void write_indexed(Wave& wave, const Step& step) {
  if (const auto to = indexed(wave, step, step.dst)) {
    wave.rows[row::staging] = wave.rows[step.src[0]];
    wave.merge(wave, *to, 1);
  }
}

void overwrite_indexed(Wave& wave, const Step& step) {
  if (const auto to = indexed(wave, step, step.dst)) wave.rows[*to] = wave.rows[step.src[0]];
}

constexpr Behaviour reading_indexed{.reads = state::m0 | state::any_vgpr};
constexpr Behaviour writing_indexed{.reads = state::m0, .writes = state::any_vgpr};

void copy_indexed(Emitter& emitter, const Primitive& copy, Field field, Row to, Row from,
                  unsigned count) {
  for (; count > 0; --count) {
    emitter.emit(copy, {.dst = rows(to++),
                        .src = {rows(from++)},
                        .scalar = {constant(emitter.end_of_file(field))},
                        .offset = static_cast<i32>(indexing_bit(emitter, field))});
  }
}

void write_rows(Emitter& emitter, Row to, Row from, unsigned count) {
  if (emitter.mode().indexes_vgprs()) {
    copy_indexed(emitter, plain<write_indexed, writing_indexed>, Field::vdst, to, from, count);
  } else {
    copy_rows(emitter, to, from, count);
  }
}

void change_exec(Wave& wave, const Step& step) {
  wave.set(step.dst, wave.exec());
  wave.set_mask(slot::exec, (wave.exec() & step.scalar[0].constant) | step.scalar[1].constant);
}

void put_back_exec(Wave& wave, const Step& step) {
  wave.set_mask(slot::exec, wave.mask(step.src[0]));
}

void read_lane_zero(Wave& wave, const Step& step) { wave.set(step.dst, wave.rows[step.src[0]][0]); }

}  // namespace

MicroOp applying(const LaneFunction& function, Row to, std::array<Row, 3> sources) {
  const Signature& signature = function.signature;
  MicroOp op{function.primitive};
  if (signature.result.bits != 0) op.dst = rows(to, signature.result.dwords());
  for (unsigned index = 0; index < signature.operand_count; ++index)
    op.src[index] = rows(sources[index], signature.parameters[index].dwords());
  return op;
}

Row compute(Emitter& emitter, const LaneFunction& function, std::array<Row, 3> sources,
            Scalar uniform) {
  MicroOp op = applying(function, emitter.temporary(function.signature.result.dwords()), sources);
  op.scalar[0] = uniform;
  op.obeys_exec = false;
  emitter.emit(op);
  return op.dst.first;
}

Row broadcast(Emitter& emitter, Scalar value, unsigned dwords) {
  const Row result = emitter.temporary(dwords);
  emitter.emit(dwords == 2 ? detail::over_lanes<sem::broadcast<u64>, 0, {OpKind::broadcast}>
                           : detail::over_lanes<sem::broadcast<u32>, 0, {OpKind::broadcast}>,
               {.dst = rows(result, dwords), .scalar = {value}, .obeys_exec = false});
  return result;
}

Row source_row(Emitter& emitter, Field field, ValueType type) {
  if (!emitter.is_vgpr(field))
    return broadcast(emitter, emitter.scalar(field, type), type.dwords());
  return source_rows(emitter, field, type.dwords());
}

Row source_rows(Emitter& emitter, Field field, unsigned count) {
  const Row named = emitter.vgpr(field, count);
  if (!emitter.mode().indexes_vgprs()) return named;
  const Row copy = emitter.temporary(count);
  copy_indexed(emitter, plain<read_indexed, reading_indexed>, field, copy, named, count);
  return copy;
}

bool reads_high_half(const Emitter& emitter, unsigned source) {
  return emitter.instruction()[source_fields[source]].is_high_half ||
         emitter.has_modifier(source, isa::modifier::op_sel);
}

bool writes_high_half(const Emitter& emitter) {
  return emitter.instruction()[Field::vdst].is_high_half ||
         emitter.has_modifier(0, isa::modifier::dst_op_sel);
}

Part sdwa_part(const Emitter& emitter, Field selector) {
  // BYTE_0 to BYTE_3, WORD_0, WORD_1 and DWORD.
  constexpr std::array<Part, 7> parts{
      {{0, 8}, {8, 8}, {16, 8}, {24, 8}, low_half, high_half, {0, 32}}};
  return emitter.has(selector) ? parts[emitter.bits(selector)] : Part{};
}

Row read_part(Emitter& emitter, Row from, Part part, bool is_signed) {
  return compute(emitter, is_signed ? simd<sem::read_part<i32>> : simd<sem::read_part<u32>>, {from},
                 constant(bits_of(part)));
}

Row replace_part(Emitter& emitter, Row value, Row old, Part part) {
  return compute(emitter, simd<sem::replace_part>, {value, old}, constant(bits_of(part)));
}

void override_exec(Emitter& emitter, LaneMask kept, LaneMask added) {
  emitter.emit(plain<change_exec, {.reads = state::exec, .writes = state::exec},
                     Fusion::Form::exec_override>,
               {.dst = saved_exec, .scalar = {constant(kept), constant(added)}});
}

void restore_exec(Emitter& emitter, Place from) {
  emitter.emit(plain<put_back_exec, {.writes = state::exec}, Fusion::Form::exec_override>,
               {.src = {from}});
}

void copy_to_slots(Emitter& emitter, Place to, Row from) {
  for (unsigned slot = to.first; slot < to.end(); ++slot)
    emitter.emit(plain<read_lane_zero, {}, Fusion::Form::read_lane>,
                 {.dst = slots(slot), .src = {rows(from++)}});
}

void copy_rows(Emitter& emitter, Row to, Row from, unsigned count) {
  for (; count > 0; --count) emitter.emit(applying(simd<sem::move<u32>>, to++, {from++}));
}

void write_destination(Emitter& emitter, Row from, unsigned count) {
  write_rows(emitter, emitter.vgpr(Field::vdst, count), from, count);
}

void write_destination_pair(Emitter& emitter, Row low, Row high) {
  const Row to = emitter.vgpr(Field::vdst, 2);
  write_rows(emitter, to, low, 1);
  write_rows(emitter, to + 1, high, 1);
}

void change_in_place(Emitter& emitter, Field field, const std::function<void(Row)>& change) {
  const Row named = emitter.vgpr(field);
  const Row row = source_rows(emitter, field);
  change(row);
  if (row != named)
    copy_indexed(emitter, plain<overwrite_indexed, writing_indexed>, field, named, row, 1);
}

}  // namespace wavekiln::emu
