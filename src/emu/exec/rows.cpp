#include "emu/exec/rows.h"

#include "emu/semantics/integer.h"

namespace wavekiln::emu {
namespace {

// In the VGPR indexing mode, M0 holds an index in bits 7:0, and in bits 12 to 15 whether to add it
// to src0, src1, src2 and vdst. An operand pushed out of range reads v0, and is not written.
unsigned indexing_bit(const Emitter& emitter, Field field) {
  if (field == Field::vdst) return 15;
  // In v_madmk and v_fmamk the literal is the second source, and this is the third.
  if (field == Field::src1 && emitter.instruction().mnemonic.find("mk_") != std::string_view::npos)
    return 14;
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
    wave.merge(wave, {.dst = *to}, 1);
  }
}

void overwrite_indexed(Wave& wave, const Step& step) {
  if (const auto to = indexed(wave, step, step.dst)) wave.rows[*to] = wave.rows[step.src[0]];
}

void copy_indexed(Emitter& emitter, Handler handler, Field field, Row to, Row from,
                  unsigned count) {
  emitter.use_all_vgprs();
  for (; count > 0; --count) {
    emitter.emit(handler, {.scalar = {{{emitter.end_of_file(field)}}},
                           .offset = static_cast<i32>(indexing_bit(emitter, field)),
                           .dst = to++,
                           .src = {from++}});
  }
}

void write_rows(Emitter& emitter, Row to, Row from, unsigned count) {
  if (emitter.mode().indexes_vgprs()) {
    copy_indexed(emitter, plain<write_indexed>, Field::vdst, to, from, count);
  } else {
    copy_rows(emitter, to, from, count);
  }
}

void change_exec(Wave& wave, const Step& step) {
  wave.set(slot::saved_exec, wave.exec());
  wave.set_mask(slot::exec, (wave.exec() & step.scalar[0].constant) | step.scalar[1].constant);
}

void put_back_exec(Wave& wave, const Step& /*step*/) {
  wave.set_mask(slot::exec, wave.get<LaneMask>(slot::saved_exec));
}

void read_lane_zero(Wave& wave, const Step& step) { wave.set(step.dst, wave.rows[step.src[0]][0]); }

}  // namespace

Row compute(Emitter& emitter, const LaneFunction& function, std::array<Row, 3> sources,
            Scalar uniform) {
  const Row result = emitter.temporary(function.signature.result.dwords());
  emitter.emit(function.handlers,
               {.scalar = {uniform}, .dst = result, .src = sources, .obeys_exec = false});
  return result;
}

Row source_row(Emitter& emitter, Field field, ValueType type) {
  if (!emitter.is_vgpr(field)) {
    const auto& broadcast = type.bits == 64 ? simd<sem::broadcast<u64>> : simd<sem::broadcast<u32>>;
    return compute(emitter, broadcast, {}, emitter.scalar(field, type));
  }
  return source_rows(emitter, field, type.dwords());
}

Row source_rows(Emitter& emitter, Field field, unsigned count) {
  const Row named = emitter.source_vgpr(field, count);
  if (!emitter.mode().indexes_vgprs()) return named;
  const Row copy = emitter.temporary(count);
  copy_indexed(emitter, plain<read_indexed>, field, copy, named, count);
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
                 {bits_of(part)});
}

Row replace_part(Emitter& emitter, Row value, Row old, Part part) {
  return compute(emitter, simd<sem::replace_part>, {value, old}, {bits_of(part)});
}

void override_exec(Emitter& emitter, LaneMask kept, LaneMask added) {
  emitter.emit(plain<change_exec>, {.scalar = {{{kept}, {added}}}});
}

void restore_exec(Emitter& emitter) { emitter.emit(plain<put_back_exec>); }

void copy_to_slots(Emitter& emitter, u16 to, Row from, unsigned count) {
  for (; count > 0; --count) emitter.emit(plain<read_lane_zero>, {.dst = to++, .src = {from++}});
}

void copy_rows(Emitter& emitter, Row to, Row from, unsigned count) {
  for (; count > 0; --count) {
    emitter.emit(simd<sem::move<u32>>.handlers, {.dst = to++, .src = {from++}});
  }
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
  if (row != named) copy_indexed(emitter, plain<overwrite_indexed>, field, named, row, 1);
}

}  // namespace wavekiln::emu
