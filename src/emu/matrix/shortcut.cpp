#include "emu/matrix/shortcut.h"

#include <algorithm>

#include "emu/semantics/accumulate_ordinary.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

// Strips are taken in fours, which have the same columns.
constexpr unsigned rows_at_once = 4;

// An exponent is kept in a byte. With this added it is from 64 to 127, and a zero's is 0, so a
// product with a zero in it comes out below all others.
constexpr int exponent_bias = 64 - ordinary::least_factor_exponent;
static_assert(ordinary::greatest_factor_exponent + exponent_bias < 128);

struct Factor {
  Fragment fragment;
  std::vector<u16> places;
  unsigned lanes = 0;  // How many from each place are used.
};

struct Shortcut {
  Factor a, b;
  Fragment c;
  Row d;
  std::vector<Strip> strips;
};

// Set where a number is not ordinary. Gathering the columns only once keeps that out of the loops.
using Strays = std::array<u32, strip_width>;

template <bool Aligns>
[[gnu::always_inline]] inline void unpack(auto batch, const Wave& wave, const Factor& factor,
                                          FactorsByDepth& to, Strays& strays, auto value_of) {
  const Fragment& fragment = factor.fragment;
  const int least = fragment.type.format.value_or(format::f32).least_exponent();
  for (std::size_t k = 0; k < factor.places.size(); ++k) {
    const unsigned bit = factor.places[k] / row_lanes * fragment.stride_bits;
    const unsigned above = 32 - fragment.type.bits - bit % 32;
    for (std::size_t first = 0; first < factor.lanes; first += strip_width) {
      const u32* from = &wave.rows[fragment.first + bit / 32][factor.places[k] % row_lanes + first];
      for_each_lane<strip_width>(batch, [&](std::size_t lane) {
        const f32 value = value_of(from[lane] << above);
        to[k].values[first + lane] = value;
        if constexpr (Aligns) {
          const u32 own = std::max(biased_exponent(value) - 127, least) + exponent_bias;
          const u32 exponent = value == 0 ? 0 : own;
          strays[lane] |= value == 0 ? 0 : (own ^ 64) >> 6;
          to[k].exponents[first + lane] = exponent;
          to[k].repeated_exponents[first + lane] = exponent * 0x0101'0101;
        }
      });
    }
  }
}

// Each reader gets a dword whose top bits are the element's.
template <class Model>
[[gnu::always_inline]] inline void unpack(auto batch, const Wave& wave, const Factor& factor,
                                          FactorsByDepth& to, Strays& strays) {
  const ElementType type = factor.fragment.type;
  const unsigned below = 32 - type.bits;
  const auto by = [&](auto value_of) __attribute__((always_inline)) {
    return unpack<(Model::groups > 0)>(batch, wave, factor, to, strays, value_of);
  };
  if constexpr (requires { Model::clamps; }) {
    const i32 kept = type.is_signed ? -1 : (1 << type.bits) - 1;
    return by([&](u32 bits) { return static_cast<f32>(from_bits<i32>(bits) >> below & kept); });
  }
  const FloatFormat format = type.format.value_or(format::f32);
  if (type.bits == 8) return by([&](u32 bits) { return decode_byte(format, bits >> 24); });
  const int least = format.least_exponent();
  const f32 smallest = factor.fragment.flushes ? power_of_two<f32>(least) : 0;
  const auto flushed = [&](f32 value) { return magnitude(value) < smallest ? value * 0 : value; };
  if (format == format::f16)
    return by([&](u32 bits) { return flushed(from_bits<f16>(bits >> 16)); });
  return by([&](u32 bits) { return flushed(from_bits<f32>(bits >> below << below)); });
}

const Lanes& row_of_sums(const Wave& wave, const Fragment& sums, unsigned slot) {
  return wave.rows[sums.first + slot * sums.stride_bits / 32];
}

// Gives zero for a sum that is ordinary.
[[gnu::always_inline]] inline u32 stray_integer(u32 sum) { return (sum ^ sum << 1) >> 31; }

template <auto Stray>
[[gnu::always_inline]] inline void check_sums(auto batch, const Wave& wave, const Fragment& sums,
                                              Strays& strays) {
  for (unsigned slot = 0; slot < sums.slots; ++slot) {
    const Lanes& row = row_of_sums(wave, sums, slot);
    for (std::size_t first = 0; first < wave.lane_count(); first += strip_width) {
      for_each_lane<strip_width>(
          batch, [&](std::size_t lane) { strays[lane] |= Stray(row[first + lane]); });
    }
  }
}

// For four strips, the greatest sum of two exponents in each column of a group: a byte for each
// strip, with the bias of an f32's exponent.
using Tops = std::array<u32, strip_width>;

// A byte for each of the four strips.
[[gnu::always_inline]] inline u32 exponents_of_rows(const FactorsAtDepth& a, const Strip* strips) {
  if (strips[rows_at_once - 1].a == strips[0].a + rows_at_once - 1)
    return load<u32>(&a.exponents[strips[0].a]);
  u32 bytes = 0;
  repeat<rows_at_once>([&](unsigned row) { bytes |= u32{a.exponents[strips[row].a]} << 8 * row; });
  return bytes;
}

template <class Model>
[[gnu::always_inline]] inline void find_tops(const FactorsAtDepth* a, const FactorsAtDepth* b,
                                             const Strip* strips, unsigned group, Tops& tops) {
  using Bytes = u8 __attribute__((ext_vector_type(sizeof tops)));
  using Dwords = u32 __attribute__((ext_vector_type(strip_width)));
  Bytes greatest = 2 * (ordinary::least_factor_exponent + exponent_bias);
#pragma unroll
  for (unsigned term = 0; term < Model::terms; ++term) {
    if (Model::group_of(term) != group) continue;
    const Dwords of_a = exponents_of_rows(a[term], strips);
    const Bytes of_b = *reinterpret_cast<const Bytes*>(&b[term].repeated_exponents[strips[0].b]);
    greatest = __builtin_elementwise_max(greatest, __builtin_bit_cast(Bytes, of_a) + of_b);
  }
  greatest -= 2 * exponent_bias - 127;
  std::memcpy(tops.data(), &greatest, sizeof tops);
}

template <class Model>
struct MultiplyAtOnce {
  static const Step* run(auto batch, Wave& wave, const Step& step) {
    const auto& shortcut = step.data_as<Shortcut>();
    MatrixUnit& unit = *wave.shared.matrix_unit;
    alignas(64) Strays strays{};
    unpack<Model>(batch, wave, shortcut.a, unit.factors[0], strays);
    unpack<Model>(batch, wave, shortcut.b, unit.factors[1], strays);
    if constexpr (Model::groups > 0)
      check_sums<ordinary::stray_float>(batch, wave, shortcut.c, strays);
    if constexpr (requires { requires Model::clamps; })
      check_sums<stray_integer>(batch, wave, shortcut.c, strays);
    if (strays != Strays{}) return step.next();

    Lanes* sums = &wave.rows[shortcut.d];
    for (unsigned slot = 0; slot < shortcut.c.slots && shortcut.c.first != shortcut.d; ++slot)
      sums[slot] = row_of_sums(wave, shortcut.c, slot);
    const std::span strips = shortcut.strips;
    for (unsigned k = 0; k < shortcut.a.places.size(); k += Model::terms) {
      for (std::size_t first = 0; first < strips.size(); first += rows_at_once)
        add_products(batch, &unit.factors[0][k], &unit.factors[1][k], &strips[first], sums);
    }
    return step.target;
  }

  [[gnu::always_inline]] static void add_products(auto batch, const FactorsAtDepth* __restrict a,
                                                  const FactorsAtDepth* __restrict b,
                                                  const Strip* strips, Lanes* __restrict all_sums) {
    alignas(64) std::array<Tops, Model::groups> tops{};
    if constexpr (Model::groups > 0)
      repeat<Model::groups>(
          [&](unsigned group) { find_tops<Model>(a, b, strips, group, tops[group]); });
    std::array<u32*, rows_at_once> sums{};
    std::array<std::size_t, rows_at_once> rows{};
    repeat<rows_at_once>([&](unsigned row) {
      sums[row] = &all_sums[strips[row].c / row_lanes][strips[row].c % row_lanes];
      rows[row] = strips[row].a;
    });
    std::array<const f32*, Model::terms> columns{};
    repeat<Model::terms>([&](unsigned term) { columns[term] = &b[term].values[strips[0].b]; });
    for_each_lane<strip_width>(batch, [&](std::size_t column) {
      std::array<u32, rows_at_once> results{};
      repeat<rows_at_once>([&](unsigned row) {
        std::array<ordinary::Pair, Model::terms> terms;
        repeat<Model::terms>([&](unsigned term) {
          terms[term] = {a[term].values[rows[row]], columns[term][column]};
        });
        std::array<u32, Model::groups> powers;
        repeat<Model::groups>(
            [&](unsigned group) { powers[group] = (tops[group][column] >> 8 * row & 0xff) << 23; });
        results[row] = Model::add(terms.data(), sums[row][column], powers.data());
      });
      repeat<rows_at_once>([&](unsigned row) { sums[row][column] = results[row]; });
    });
  }
};

template <class Model>
constexpr const Primitive* at_once =
    &vectorised<MultiplyAtOnce<Model>, {.kind = OpKind::skip, .writes = state::matrix_unit}>;

// Null if there is none. It agrees with the choice in multiply.cpp.
const Primitive* shortcut_of(const Emitter& emitter, const MatrixShape& shape) {
  using ordinary::Widened;
  const Family family = emitter.processor().family;
  if (!shape.d.format) {
    if (emitter.bits(Field::clamp) != 0) return at_once<ordinary::Integers<16, true>>;
    return shape.depth % 16 == 0 ? at_once<ordinary::Integers<16>> : at_once<ordinary::Integers<4>>;
  }
  if (shape.a.format == format::f32) return at_once<Widened<FusedChain<f32>>>;
  if (shape.d.format != format::f32) return nullptr;
  if (family == Family::rdna3) return at_once<ordinary::Rdna3>;
  if (family == Family::rdna4)
    return shape.a.bits == 8 ? at_once<ordinary::Rdna4<8>> : at_once<ordinary::Rdna4<4>>;
  if (family == Family::cdna3 && shape.a.bits == 8) return at_once<ordinary::Cdna3<16, 2>>;
  if (shape.a.bits != 16) return nullptr;
  if (shape.size * shape.depth * shape.blocks == 2 * row_lanes) return nullptr;
  if (family == Family::cdna1) return at_once<Widened<RoundedOnce<4>>>;
  if (family == Family::cdna2) return at_once<Widened<Pairwise<4>>>;
  if (family == Family::cdna3)
    return shape.depth == 4 ? at_once<ordinary::Cdna3<4>> : at_once<ordinary::Cdna3<8>>;
  return shape.depth == 4 ? at_once<Widened<RoundedOnce<4>>> : at_once<Widened<RoundedOnce<8>>>;
}

bool has_modifiers(const Fragment& fragment) {
  return fragment.is_absolute || fragment.is_negated[0] || fragment.is_negated[1];
}

}  // namespace

void emit_shortcut(Emitter& emitter, const MatrixShape& shape, const MatrixProduct& product,
                   const MatrixOperands& operands, Label done) {
  const auto& [a, b, c, d] = operands;
  const bool is_shifted = c.first != d.first && std::abs(c.first - d.first) < d.slots;
  const Primitive* multiply = shortcut_of(emitter, shape);
  if (multiply == nullptr || shape.is_sparse || shape.size < strip_width || is_shifted ||
      d.flushes || has_modifiers(a) || has_modifiers(b) || has_modifiers(c)) {
    return;
  }

  Shortcut shortcut{{a, product.a_places}, {b, product.b_places}, c, d.first, product.strips};
  std::ranges::sort(shortcut.strips, {}, [](Strip strip) { return std::pair(strip.b, strip.a); });
  for (const Strip strip : shortcut.strips) {
    shortcut.a.lanes = std::max<unsigned>(shortcut.a.lanes, strip.a + 1);
    shortcut.b.lanes = std::max<unsigned>(shortcut.b.lanes, strip.b + 1);
  }
  emitter.emit(*multiply, {.dst = d.place(),
                           .src = {a.place(), b.place(), c.place()},
                           .label = done,
                           .data = emitter.keep(std::move(shortcut))});
}

}  // namespace wavekiln::emu
