// The shortcut's inner loops, which add products to the sums of four rows at a time.
#pragma once

#include "emu/matrix/factors.h"

namespace wavekiln::emu {

inline constexpr unsigned rows_at_once = 4;

// The strips of four neighbouring rows, which have the same columns.
struct Quad {
  u16 a_lane, b_lane;
  u16 a, b;  // Where its factors for k = 0 are, once unpacked.
  std::array<u16, rows_at_once> c;
};

// Where a quad's unpacked factors are, from some k on.
struct Places {
  std::size_t first_a, first_b;

  Places(const Quad& quad, std::size_t k)
      : first_a(quad.a + k * strip_width), first_b(quad.b + k * strip_width) {}

  [[nodiscard]] std::size_t a(std::size_t term, std::size_t row) const {
    return first_a + term * strip_width + row;
  }
  [[nodiscard]] std::size_t b(std::size_t term, std::size_t column) const {
    return first_b + term * strip_width + column;
  }
};

template <class Model>
concept OfCdna3 = requires { Model::top_of_zeros; };

template <class Model>
concept OfRdna = requires { Model::product_bias; };

// `factors_at` gives a quad's numbers of A and of B for a k. The models that align their terms
// never give a negative zero.
template <bool DropsSignOfZero>
[[gnu::always_inline]] inline void add_fused(std::span<const Quad> quads, unsigned depth,
                                             u32* all_sums, auto factors_at) {
  using Floats = f32 __attribute__((ext_vector_type(strip_width), may_alias));
  for (const Quad quad : quads) {
    const auto stored = [&](unsigned row) -> Floats& {
      return reinterpret_cast<Floats&>(all_sums[quad.c[row]]);
    };
    std::array<Floats, rows_at_once> sums;
    sem::repeat<rows_at_once>([&](unsigned row) { sums[row] = stored(row); });
    for (std::size_t k = 0; k < depth; ++k) {
      const auto [rows, b] = factors_at(quad, k);
      const auto& columns = reinterpret_cast<const Floats&>(*b);
      sem::repeat<rows_at_once>([&](unsigned row) {
        sums[row] =
            __builtin_elementwise_fma(Floats(std::bit_cast<f32>(rows[row])), columns, sums[row]);
      });
    }
    sem::repeat<rows_at_once>(
        [&](unsigned row) { stored(row) = DropsSignOfZero ? sums[row] + 0.0F : sums[row]; });
  }
}

// For each column of a quad, the greatest sum of two exponents in a group. It has a byte for each
// row, with the bias of an f32's exponent.
template <class Model>
[[gnu::always_inline]] inline void find_tops(const FactorsByDepth& a, const FactorsByDepth& b,
                                             Places at, unsigned group, Columns& tops) {
  using Bytes = u8 __attribute__((ext_vector_type(sizeof tops), may_alias));
  using Dwords = u32 __attribute__((ext_vector_type(strip_width)));
  Bytes greatest = 0;
#pragma unroll
  for (unsigned term = group; term < Model::terms; term += Model::groups) {
    const Dwords of_a = load<u32>(&a.exponent_bytes[at.a(term, 0)]);
    const auto& of_b = reinterpret_cast<const Bytes&>(b.exponents[at.b(term, 0)]);
    greatest = __builtin_elementwise_max(greatest, __builtin_bit_cast(Bytes, of_a) + of_b);
  }
  constexpr u8 excess = 2 * exponent_bias - 127;
  constexpr u8 least = Model::top_of_zeros / sem::ordinary::doubling + excess;
  reinterpret_cast<Bytes&>(tops) = __builtin_elementwise_max(greatest, Bytes(least)) - excess;
}

// One step of the model.
template <class Model>
[[gnu::always_inline]] inline void add_terms(auto batch, const FactorsByDepth& __restrict a,
                                             const FactorsByDepth& __restrict b, std::size_t k,
                                             const Quad quad, u32* __restrict sums) {
  const Places at(quad, k);
  alignas(64) std::array<Columns, 2> tops;
  if constexpr (OfCdna3<Model>)
    sem::repeat<Model::groups>(
        [&](unsigned group) { find_tops<Model>(a, b, at, group, tops[group]); });
  for_each_lane<strip_width>(batch, [&](std::size_t column) {
    std::array<u32, rows_at_once> results;
    sem::repeat<rows_at_once>([&](std::size_t row) {
      std::array<sem::ordinary::Pair, Model::terms> terms;
      sem::repeat<Model::terms>([&](unsigned term) {
        terms[term] = {a.values[at.a(term, row)], b.values[at.b(term, column)]};
      });
      const u32 sum = sums[quad.c[row] + column];
      if constexpr (OfCdna3<Model>) {
        std::array<u32, Model::groups> powers;
        sem::repeat<Model::groups>(
            [&](unsigned group) { powers[group] = (tops[group][column] >> 8 * row & 0xff) << 23; });
        results[row] = Model::add(terms.data(), sum, powers.data());
      } else {
        results[row] = Model::add(terms.data(), sum);
      }
    });
    sem::repeat<rows_at_once>([&](unsigned row) { sums[quad.c[row] + column] = results[row]; });
  });
}

// The two stages of one step on RDNA.

template <OfRdna Model>
[[gnu::always_inline]] inline void align_terms(auto batch, const FactorsByDepth& __restrict a,
                                               const FactorsByDepth& __restrict b, std::size_t k,
                                               const Quad quad, const u32* __restrict sums,
                                               AlignedProducts& __restrict products) {
  const Places at(quad, k);
  for_each_lane<strip_width>(batch, [&](std::size_t column) {
    sem::repeat<rows_at_once>([&](std::size_t row) {
      std::array<sem::ordinary::Split, Model::terms> terms;
      sem::repeat<Model::terms>([&](unsigned term) {
        terms[term] = a.split_at(at.a(term, row)) * b.split_at(at.b(term, column));
      });
      const std::size_t place = quad.c[row] + column;
      products.set(place, Model::align(terms.data(), sums[place]));
    });
  });
}

template <OfRdna Model>
[[gnu::always_inline]] inline void finish_sums(auto batch, const Wave& wave, unsigned slots,
                                               const AlignedProducts& __restrict products,
                                               u32* __restrict sums) {
  constexpr unsigned run = 32;
  const std::size_t stride = wave.is_wave32 ? row_lanes : run;
  for (std::size_t first = 0; first < std::size_t{slots} * row_lanes; first += stride) {
    for_each_lane<run>(batch, [&](std::size_t lane) {
      sums[first + lane] = Model::finish(products.at(first + lane), sums[first + lane]);
    });
  }
}

}  // namespace wavekiln::emu
