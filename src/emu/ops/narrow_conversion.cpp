// Conversions to and from the 8-, 6- and 4-bit floats, and those that round stochastically. The
// mnemonic describes each: v_cvt_[scalef32_][sr_][pk_|pk32_|2xpk16_]TO_FROM.
#include "emu/exec/dpp.h"
#include "emu/exec/elements.h"
#include "emu/exec/float_modes.h"
#include "emu/ops/ops.h"
#include "emu/semantics/float_format.h"
#include "support/text.h"

namespace wavekiln::emu {
namespace {

namespace modifier = isa::modifier;

struct Conversion {
  sem::FloatFormat to, from;
  unsigned count = 1;
  unsigned source_count = 1;  // With two, the elements come from each in turn.
  bool saturates = false;
  std::array<Row, 2> sources{};
  std::optional<Row> random{}, scale{};
  Row result = 0;
  unsigned source_bit = 0, result_bit = 0;

  [[nodiscard]] unsigned source_bits() const { return count / source_count * from.bits(); }
  [[nodiscard]] unsigned result_bits() const { return count * to.bits(); }

  void operator()(Wave& wave) const {
    for_each_lane_in(wave.exec(), [&](unsigned lane) {
      const f64 factor = scale ? sem::scale_of(wave.rows[*scale][lane] >> 23) : 1;
      const f64 multiplier = to.bits() < from.bits() ? 1 / factor : factor;
      sem::Encoding how{.saturates = saturates};
      if (random) how.random = wave.rows[*random][lane];
      for (unsigned index = 0; index < count; ++index) {
        const u32 code = element_at(&wave.rows[sources[index % source_count]], lane,
                                    source_bit + index / source_count * from.bits(), from.bits());
        set_element(&wave.rows[result], lane, result_bit + index * to.bits(), to.bits(),
                    sem::encode(to, sem::decode(from, code) * multiplier, how));
        if (how.random) how.random = sem::next_random(*how.random);
      }
    });
  }
};

// These two are for an operand of 8 or 16 bits.

unsigned source_bit(const Emitter& emitter, unsigned bits) {
  if (emitter.has(Field::src0_sel)) return sdwa_part(emitter, Field::src0_sel).offset / bits * bits;
  if (bits == 16) return reads_high_half(emitter, 0) ? 16 : 0;
  if (emitter.has(Field::byte_sel)) return 8 * emitter.bits(Field::byte_sel);
  return (emitter.has_modifier(0, modifier::op_sel) ? 8 : 0) +
         (emitter.has_modifier(1, modifier::op_sel) ? 16 : 0);
}

unsigned result_bit(const Emitter& emitter, unsigned bits) {
  if (emitter.has(Field::byte_sel)) return 8 * emitter.bits(Field::byte_sel);
  return (writes_high_half(emitter) ? 16 : 0) +
         (bits == 8 && emitter.has_modifier(2, modifier::op_sel) ? 8 : 0);
}

Row source_of(Emitter& emitter, const Conversion& conversion, unsigned index) {
  const Field field = source_fields[index];
  const unsigned dwords = divide_up(conversion.source_bits(), 32);
  if (dwords > 2) return source_rows(emitter, field, dwords);
  Row value = source_row(emitter, field, dwords == 2 ? type_of<u64> : type_of<u32>);
  if (index == 0) value = begin_dpp(emitter, value);

  const bool is_absolute = emitter.has_modifier(index, modifier::absolute);
  const bool is_negated = emitter.has_modifier(index, modifier::negate);
  if (!is_absolute && !is_negated) return value;
  if (conversion.source_bits() != conversion.from.bits() || conversion.from.bits() < 16)
    emitter.unsupported("with abs or neg");
  // A half may be either one.
  const u64 signs = conversion.from.bits() == 16 ? 0x8000'8000 : 0x8000'0000;
  return compute(emitter, simd<sem::clear_and_flip>, {value},
                 {(is_absolute ? signs : 0) | (is_negated ? signs << 32 : 0)});
}

void lower_conversion(Emitter& emitter) {
  const std::vector<std::string_view> words = split(emitter.instruction().mnemonic, '_');
  const auto has = [&](std::string_view word) { return std::ranges::count(words, word) != 0; };
  const bool has_fnuz = emitter.processor().has_fnuz_floats();
  const auto to = sem::format_named(words.end()[-2], has_fnuz);
  const auto from = sem::format_named(words.back(), has_fnuz);
  if (!to || !from) emitter.unsupported();

  Conversion conversion{*to, *from};
  if (has("pk")) conversion.count = 2;
  if (has("pk32") || has("2xpk16")) conversion.count = 32;
  if (from->bits() == 32 && conversion.count > 1 && !has("sr")) conversion.source_count = 2;
  conversion.saturates =
      emitter.mode().clamps_f16_overflow() && (to->bits() == 8 || to == sem::format::f16);

  unsigned next = 0;
  for (; next < conversion.source_count; ++next)
    conversion.sources[next] = source_of(emitter, conversion, next);
  if (has("sr")) conversion.random = source_row(emitter, source_fields[next++], type_of<u32>);
  if (has("scalef32")) conversion.scale = source_row(emitter, source_fields[next], type_of<u32>);
  if (conversion.source_bits() < 32)
    conversion.source_bit = source_bit(emitter, conversion.source_bits());

  const unsigned dwords = divide_up(conversion.result_bits(), 32);
  conversion.result = emitter.temporary(dwords);
  if (conversion.result_bits() < 32) {
    conversion.result_bit = result_bit(emitter, conversion.result_bits());
    copy_rows(emitter, conversion.result, source_rows(emitter, Field::vdst));
  }
  emitter.emit_call(conversion);
  const bool is_one_f32 = conversion.count == 1 && to->bits() == 32;
  write_destination(
      emitter,
      is_one_f32 ? finish_result(emitter, conversion.result, type_of<f32>) : conversion.result,
      dwords);
  end_dpp(emitter);
}

}  // namespace

void add_narrow_conversion_ops(OpcodeTable& table) { table.emplace("v_cvt_*", lower_conversion); }

}  // namespace wavekiln::emu
