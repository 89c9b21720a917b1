// Conversions to and from the 8-, 6- and 4-bit floats, and those that round stochastically. The
// opcode table describes each.

#include "emu/lower/dpp.h"
#include "emu/lower/float_modes.h"
#include "emu/ops/ops.h"
#include "emu/semantics/byte_float.h"
#include "emu/semantics/integer.h"
#include "emu/semantics/modifier.h"

namespace wavekiln::emu {
namespace {

namespace modifier = isa::modifier;

struct Conversion {
  sem::FloatFormat to, from;
  unsigned to_bits = to.bits(), from_bits = from.bits();
  unsigned count = 1;
  unsigned source_count = 1;  // With two, the elements come from each in turn.
  bool saturates = false;
  bool is_stochastic = false;  // Then the random bits follow the sources,
  bool is_scaled = false;      // and the scale comes last.
  unsigned source_bit = 0, result_bit = 0;

  [[nodiscard]] unsigned scale_index() const { return source_count + (is_stochastic ? 1 : 0); }

  [[nodiscard]] unsigned source_bits() const { return count / source_count * from_bits; }
  [[nodiscard]] unsigned result_bits() const { return count * to_bits; }
};

// One element at a time, in all the lanes. It may lie across two rows.
struct Convert {
  static void run(auto batch, Wave& wave, const Step& step) {
    const auto how = step.data_as<Conversion>();
    const auto operand = [&](unsigned index) { return &wave.rows[step.src[index]]; };
    const Lanes& scales = how.is_scaled ? *operand(how.scale_index()) : wave.rows[row::zero];
    Lanes randoms = how.is_stochastic ? *operand(how.source_count) : Lanes{};
    const bool narrows = how.to_bits < how.from_bits;
    const u32 used = ~0U >> (32 - how.from_bits);
    for (unsigned index = 0; index < how.count; ++index) {
      const unsigned from_bit = how.source_bit + index / how.source_count * how.from_bits;
      const Lanes& low = operand(index % how.source_count)[from_bit / 32];
      const Lanes& high = operand(index % how.source_count)[(from_bit + how.from_bits - 1) / 32];
      // Two sources each have a half of the random bits.
      if (how.is_stochastic && how.source_count == 2) {
        for_each_lane(
            batch, [&](unsigned lane) { randoms[lane] = (*operand(2))[lane] >> 16 * index << 16; });
      }
      Lanes codes;
      for_each_lane(Batch<std::min(batch(), 16U)>(), [&](unsigned lane) {
        const f64 factor = how.is_scaled ? sem::scale_of(scales[lane] >> 23) : 1;
        const u32 code = __builtin_elementwise_fshr(high[lane], low[lane], from_bit % 32) & used;
        const f64 value = sem::decode(how.from, code) * (narrows ? 1 / factor : factor);
        codes[lane] = sem::encode(how.to, value, {how.is_stochastic, randoms[lane], how.saturates});
        randoms[lane] = sem::next_random(randoms[lane]);
      });
      place(batch, &wave.rows[step.dst], how.result_bit + index * how.to_bits, how.to_bits, codes);
    }
  }

  [[gnu::always_inline]] static void place(auto batch, Lanes* rows, unsigned first_bit,
                                           unsigned bits, const Lanes& codes) {
    const u32 mask = ~0U >> (32 - bits);
    const unsigned shift = first_bit % 32;
    Lanes* to = rows + first_bit / 32;
    for_each_lane(batch, [&](unsigned lane) {
      to[0][lane] = sem::blend(mask << shift, codes[lane] << shift, to[0][lane]);
    });
    if (shift + bits <= 32) return;
    for_each_lane(batch, [&](unsigned lane) {
      to[1][lane] = sem::blend(mask >> (32 - shift), codes[lane] >> (32 - shift), to[1][lane]);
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
  if (emitter.has(Field::byte_sel) && bits == 8) return 8 * emitter.bits(Field::byte_sel);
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
  if (conversion.source_bits() > 32 || conversion.from_bits < 16)
    emitter.unsupported("with abs or neg");
  // A half may be either one.
  const u64 signs = conversion.from_bits == 16 ? 0x8000'8000 : 0x8000'0000;
  return compute(emitter, simd<sem::clear_and_flip>, {value},
                 constant((is_absolute ? signs : 0) | (is_negated ? signs << 32 : 0)));
}

// Both halves of the wave take their scales from one half, as a WMMA instruction would. They become
// the exponents of f32s. `offset` is scale_sel, and `bytes` is 1 if the elements have 8 bits.
void share_scales(Wave& wave, const Step& step) {
  const bool has_bytes = step.bytes == 1;
  const bool has_short_blocks = (step.offset & 1) != 0;
  const unsigned first_lane = 16 * bit_field(step.offset, has_bytes ? 3 : 2, 1);
  unsigned first_byte = bit_field(step.offset, 1, has_bytes ? 2 : 1);
  unsigned bytes_apart = has_short_blocks ? 1 : 0;
  if (!has_bytes) {
    first_byte *= has_short_blocks ? 1 : 2;
    ++bytes_apart;
  }
  for (unsigned lane = 0; lane < wave.lane_count(); ++lane) {
    const u32 scales = wave.rows[step.src[0]][first_lane + lane % 16];
    wave.rows[step.dst][lane] = bit_field(scales, 8 * (first_byte + lane / 16 * bytes_apart), 8)
                                << 23;
  }
}

Row shared_scales(Emitter& emitter, const Conversion& conversion, Place named) {
  const Row own = emitter.temporary();
  emitter.emit(plain<share_scales>, {.dst = rows(own),
                                     .src = {named},
                                     .offset = static_cast<i32>(emitter.bits(Field::scale_sel)),
                                     .bytes = static_cast<u8>(conversion.from_bits / 8)});
  return own;
}

// Whether the elements come from two operands in turn.
bool has_two_sources(const isa::Conversion& named) {
  if (named.from != isa::Element::f32) return false;
  if (named.count == 2) return !named.is_stochastic || !named.is_scaled;
  return named.count == 32 && !named.is_stochastic;
}

// Those between f32 and 8 bits that do not scale have functions of their own.
std::optional<Row> convert_quickly(Emitter& emitter, const Conversion& it,
                                   const std::array<Place, 3>& operands) {
  if (it.is_scaled || it.count > 2) return std::nullopt;
  if (it.from.bits() == 8 && it.to == sem::format::f32) {
    return compute(emitter, it.count == 2 ? simd<sem::widen_two_bytes> : simd<sem::widen_byte>,
                   {operands[0].first},
                   constant(bits_of(sem::FromBytes{it.from, static_cast<u8>(it.source_bit)})));
  }
  if (it.from != sem::format::f32 || it.to.bits() != 8 || it.is_stochastic != (it.count == 1))
    return std::nullopt;
  const Row bytes = compute(
      emitter,
      it.is_stochastic ? simd<sem::narrow_to_byte_at_random> : simd<sem::narrow_to_two_bytes>,
      {operands[0].first, operands[1].first}, constant(bits_of(sem::ToBytes(it.to, it.saturates))));
  return compute(emitter, simd<sem::replace_part>, {bytes, source_rows(emitter, Field::vdst)},
                 constant(bits_of(sem::Part{static_cast<u16>(it.result_bit),
                                            static_cast<u16>(it.result_bits())})));
}

Row convert(Emitter& emitter, const Conversion& conversion, const std::array<Place, 3>& operands) {
  if (const auto result = convert_quickly(emitter, conversion, operands)) return *result;
  const unsigned dwords = divide_up(conversion.result_bits(), 32);
  const Row result = emitter.temporary(dwords);
  if (conversion.result_bits() < 32) copy_rows(emitter, result, source_rows(emitter, Field::vdst));
  emitter.emit(vectorised<Convert>,
               {.dst = rows(result, dwords), .src = operands, .data = emitter.keep(conversion)});
  return result;
}

void lower_conversion(Emitter& emitter) {
  const isa::Conversion& named = emitter.instruction().info().conversion;
  const bool has_fnuz = emitter.processor().has_fnuz_floats();
  const auto to = sem::format_of(named.to, has_fnuz);
  const auto from = sem::format_of(named.from, has_fnuz);
  if (!to || !from) emitter.unsupported();

  Conversion conversion{.to = *to,
                        .from = *from,
                        .count = named.count,
                        .is_stochastic = named.is_stochastic,
                        .is_scaled = named.is_scaled};
  if (has_two_sources(named)) conversion.source_count = 2;
  // On gfx1250, the clamp bit makes E5M3 of an fp8 that has no scale.
  const bool is_e5m3 = emitter.processor().family == Family::cdna5 &&
                       emitter.bits(Field::clamp) != 0 && !named.is_scaled &&
                       (to == sem::format::fp8 || from == sem::format::fp8);
  if (is_e5m3) (to == sem::format::fp8 ? conversion.to : conversion.from) = sem::format::e5m3;
  conversion.saturates =
      emitter.mode().clamps_f16_overflow() && (to->bits() == 8 || to == sem::format::f16);

  std::array<Place, 3> operands{};
  for (unsigned index = 0; index < conversion.scale_index() + (named.is_scaled ? 1 : 0); ++index) {
    operands[index] =
        index < conversion.source_count
            ? rows(source_of(emitter, conversion, index), divide_up(conversion.source_bits(), 32))
            : rows(source_row(emitter, source_fields[index], type_of<u32>));
  }
  if (named.shares_scales) operands[1] = rows(shared_scales(emitter, conversion, operands[1]));
  if (conversion.source_bits() < 32)
    conversion.source_bit = source_bit(emitter, conversion.source_bits());
  if (conversion.result_bits() < 32)
    conversion.result_bit = result_bit(emitter, conversion.result_bits());

  const Row result = convert(emitter, conversion, operands);
  const bool is_one_f32 = conversion.count == 1 && to->bits() == 32 && !is_e5m3;
  write_destination(emitter, is_one_f32 ? finish_result(emitter, result, type_of<f32>) : result,
                    divide_up(conversion.result_bits(), 32));
  end_dpp(emitter);
}

}  // namespace

void add_narrow_conversion_ops(Lowerings& table) {
  table.add_where(
      [](const isa::OpcodeInfo& info) { return info.conversion.to != isa::Element::none; },
      lower_conversion);
}

}  // namespace wavekiln::emu
