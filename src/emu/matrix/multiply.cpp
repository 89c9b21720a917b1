#include "emu/matrix/multiply.h"

#include <algorithm>

#include "emu/semantics/accumulate.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

// The row of B that an element of A meets. `row` is its place for k = 0.
unsigned row_of_b(const Wave& wave, const MatrixProduct& product, unsigned stored_k, unsigned row) {
  if (!product.indices) return stored_k;
  const unsigned place = row + product.index_places[stored_k];
  const unsigned bit = product.first_index_bit + place / row_lanes * 2;
  const u32 indices = wave.rows[product.indices.first + bit / 32][place % row_lanes];
  return stored_k / 2 * 4 + bit_field(indices, bit % 32, 2);
}

template <class Model>
struct Multiply {
  static void run(auto batch, Wave& wave, const Step& step) {
    const auto& product = step.data_as<MatrixProduct>();
    const unsigned columns = product.columns;
    const UnpackedMatrix& a = wave.shared.matrix_unit->matrices[MatrixUnit::a];
    const UnpackedMatrix& b = wave.shared.matrix_unit->matrices[MatrixUnit::b];
    // Strips are independent, so with them in the inner loop the host can overlap them.
    for (unsigned k = 0; k < product.a_places.size(); k += Model::terms) {
      for (const Strip strip : product.strips) {
        std::array<Factors, Model::terms> from_a;
        std::array<std::size_t, Model::terms> b_places;
        repeat<Model::terms>([&](unsigned term) {
          const unsigned place = strip.a + product.a_places[k + term];
          from_a[term] = {.a = a.values[place], .exponent = a.exponents[place]};
          b_places[term] = strip.b + product.b_places[row_of_b(wave, product, k + term, strip.a)];
        });
        f64* sums = &wave.shared.matrix_unit->matrices[MatrixUnit::c].values[strip.c];
        for_each_lane<strip_width>(batch, [&](std::size_t column) {
          std::array<Factors, Model::terms> terms;
          repeat<Model::terms>([&](unsigned term) {
            terms[term] = {from_a[term].a, b.values[b_places[term] + column],
                           from_a[term].exponent + b.exponents[b_places[term] + column]};
          });
          const f64 old = sums[column];
          const f64 sum = Model::add(terms.data(), old);
          sums[column] = column < columns ? sum : old;
        });
      }
    }
  }
};

template <class Model>
constexpr const Primitive& by =
    vectorised<Multiply<Model>, {.reads = state::matrix_unit, .writes = state::matrix_unit}>;

// RDNA 3 clamps after every 16 bits of A, and RDNA 4 after each half of them all.
const Primitive& saturating(const MatrixShape& shape, Family family) {
  if (family == Family::rdna3)
    return shape.a.bits == 8 ? by<Integers<2, true>> : by<Integers<4, true>>;
  return shape.stored_depth() == 16 ? by<Integers<8, true>> : by<Integers<16, true>>;
}

const Primitive& on_rdna(const MatrixShape& shape, Family family) {
  if (shape.a.bits == 8) return by<Rdna4<8, 4>>;
  const bool is_third = family == Family::rdna3;
  if (shape.d.format == format::f16)
    return is_third ? by<Rdna3<format::f16>> : by<Rdna4<4, 2, format::f16>>;
  if (shape.d.format == format::bf16)
    return is_third ? by<Rdna3<format::bf16>> : by<Rdna4<4, 2, format::bf16>>;
  return is_third ? by<Rdna3<format::f32>> : by<Rdna4<4, 2>>;
}

// What FP16_OVFL does to each step's sum on CDNA 3.
template <class Model>
struct KeptFinite : Model {
  static f64 add(const Factors* terms, f64 old) {
    constexpr f64 largest = std::numeric_limits<f32>::max();
    const f64 sum = Model::add(terms, old);
    return std::isnan(sum) ? 0 : std::clamp(sum, -largest, largest);
  }
};

template <class Model>
const Primitive& by_mode(Mode mode) {
  return mode.clamps_f16_overflow() ? by<KeptFinite<Model>> : by<Model>;
}

const Primitive& on_cdna(const MatrixShape& shape, Family family, Mode mode) {
  if (shape.a.format == format::f64) return by<FusedChain<f64>>;
  if (shape.a.format == format::f32) return by<FusedChain<f32>>;
  const bool has_pairs = shape.size * shape.depth * shape.blocks == 2 * row_lanes;
  switch (family) {
    case Family::cdna1: return has_pairs ? by<RoundedOnce<2>> : by<RoundedOnce<4>>;
    case Family::cdna2: return has_pairs ? by<Pairwise<2>> : by<Pairwise<4>>;
    case Family::cdna3:
      if (shape.a.bits == 8) return by_mode<Cdna3<16, 2>>(mode);
      return has_pairs || shape.depth == 4 ? by_mode<Cdna3<4>>(mode) : by_mode<Cdna3<8>>(mode);
    default: return shape.depth == 4 ? by<RoundedOnce<4>> : by<RoundedOnce<8>>;
  }
}

const Primitive& arithmetic_of(const Emitter& emitter, const MatrixShape& shape) {
  const Family family = emitter.processor().family;
  if (!shape.d.format)
    return emitter.bits(Field::clamp) != 0 ? saturating(shape, family) : by<Integers<4>>;
  const bool has_dot_unit = family == Family::rdna3 || family == Family::rdna4;
  return has_dot_unit ? on_rdna(shape, family) : on_cdna(shape, family, emitter.mode());
}

}  // namespace

void emit_multiply(Emitter& emitter, const MatrixShape& shape, MatrixProduct product) {
  const Place indices = product.indices;
  emitter.emit(arithmetic_of(emitter, shape),
               {.src = {indices}, .data = emitter.keep(std::move(product))});
}

}  // namespace wavekiln::emu
