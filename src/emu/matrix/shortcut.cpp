#include "emu/matrix/shortcut.h"

#include <algorithm>

#include "emu/matrix/quads.h"

namespace wavekiln::emu {
namespace {

using namespace sem;

struct Shortcut {
  Factor a, b;
  Fragment c;
  Row d;
  unsigned depth;
  std::vector<Quad> quads;
};

// In place of a model: f32 factors are always added by add_fused.
struct Fused {};

template <class Model>
concept OfIntegers = requires { Model::clamps; };

template <class Model>
concept Aligns = OfCdna3<Model> || OfRdna<Model>;

template <class Model>
concept OfRdna3 = std::same_as<Model, ordinary::Rdna3<>>;

template <class Model>
concept OfByteFloats =
    std::same_as<Model, ordinary::Cdna3<16, 2>> || std::same_as<Model, ordinary::Rdna4<8>>;

const Lanes& row_of_sums(const Wave& wave, const Fragment& sums, unsigned slot) {
  return wave.rows[sums.first + slot * sums.stride_bits / 32];
}

[[gnu::always_inline]] inline void for_each_strip(const Wave& wave, const Fragment& sums,
                                                  unsigned slots, auto function) {
  for (unsigned slot = 0; slot < slots; ++slot) {
    for (std::size_t first = 0; first < wave.lane_count(); first += strip_width)
        [[clang::always_inline]]
      function(&row_of_sums(wave, sums, slot)[first]);
  }
}

// Gives zero for a sum that is ordinary.
[[gnu::always_inline]] inline u32 stray_integer(u32 sum) { return (sum ^ sum << 1) >> 31; }

template <auto Stray>
[[gnu::always_inline]] inline bool are_ordinary(auto batch, const Wave& wave,
                                                const Fragment& sums) {
  alignas(64) Columns strays{};
  for_each_strip(wave, sums, sums.slots, [&](const u32* strip) {
    for_each_lane<strip_width>(batch,
                               [&](std::size_t column) { strays[column] |= Stray(strip[column]); });
  });
  return !is_any_set(batch, strays);
}

// Gives D, holding C.
[[gnu::always_inline]] inline u32* start_sums(Wave& wave, const Shortcut& shortcut) {
  Lanes* sums = &wave.rows[shortcut.d];
  for (unsigned slot = 0; slot < shortcut.c.slots && shortcut.c.first != shortcut.d; ++slot)
    sums[slot] = row_of_sums(wave, shortcut.c, slot);
  return reinterpret_cast<u32*>(sums);
}

template <class Model>
[[gnu::always_inline]] inline void add_by_model(auto batch, Wave& wave, const Shortcut& shortcut,
                                                const FactorsByDepth& a, const FactorsByDepth& b) {
  u32* sums = start_sums(wave, shortcut);
  const std::span quads = shortcut.quads;
  for (std::size_t k = 0, depth = shortcut.depth; k < depth; k += Model::terms) {
    if constexpr (OfRdna<Model>) {
      // Its step is a long chain of operations. The host overlaps more in two short loops.
      AlignedProducts& products = wave.shared.matrix_unit->products;
      for (const Quad& quad : quads) align_terms<Model>(batch, a, b, k, quad, sums, products);
      finish_sums<Model>(batch, wave, shortcut.c.slots, products, sums);
    } else {
      for (const Quad& quad : quads) add_terms<Model>(batch, a, b, k, quad, sums);
    }
  }
}

template <class Model>
[[gnu::always_inline]] inline void add_plainly(Wave& wave, const Shortcut& shortcut,
                                               const FactorsByDepth& a, const FactorsByDepth& b) {
  add_fused<Aligns<Model>>(shortcut.quads, shortcut.depth, start_sums(wave, shortcut),
                           [&](const Quad& quad, std::size_t k) {
                             const Places at(quad, k);
                             return std::pair(&a.values[at.a(0, 0)], &b.values[at.b(0, 0)]);
                           });
}

// Where the model would cut nothing, simpler arithmetic gives its result.
template <class Model>
[[gnu::always_inline]] inline bool add_if_uncut(auto batch, Wave& wave, const Shortcut& shortcut,
                                                FactorsByDepth& a, FactorsByDepth& b) {
  const auto extent_of_sums = [&](unsigned slots) __attribute__((always_inline)) {
    ExtentByColumn extents;
    for_each_strip(wave, shortcut.c, slots,
                   [&](const u32* strip) { extents.include(batch, strip); });
    return extents.total(batch);
  };
  // Wider factors are nearly always cut once sums are rounded, and a few sums show that.
  if constexpr (!OfByteFloats<Model>) {
    const Extent few = extent_of_sums(1);
    if (!is_exact_in_f32(few.bound(), few.grain())) return false;
  }
  const FactorExtent of_a = shortcut.a.extent_of(batch, a);
  const FactorExtent of_b = shortcut.b.extent_of(batch, b);
  const Extent sums = extent_of_sums(shortcut.c.slots);
  if (add_up_exactly(of_a, of_b, shortcut.depth, sums)) {
    add_plainly<Model>(wave, shortcut, a, b);
    return true;
  }
  if constexpr (OfByteFloats<Model>) {
    if (add_up_uncut<Model>(of_a, of_b, shortcut.depth, sums)) {
      add_by_model<Uncut<Model::terms>>(batch, wave, shortcut, a, b);
      return true;
    }
  }
  return false;
}

template <class Model>
struct MultiplyAtOnce {
  static const Step* run(auto batch, Wave& wave, const Step& step) {
    const auto& shortcut = step.data_as<Shortcut>();
    if (wave.shared.processor->family == Family::rdna3 &&
        !(shortcut.a.is_repeated(batch, wave) && shortcut.b.is_repeated(batch, wave)))
      return step.next();
    if constexpr (OfIntegers<Model>) {
      return multiply_integers(batch, wave, shortcut) ? step.target : step.next();
    } else {
      return multiply_floats(batch, wave, shortcut) ? step.target : step.next();
    }
  }

  [[gnu::always_inline]] static bool multiply_integers(auto batch, Wave& wave,
                                                       const Shortcut& shortcut) {
    if (Model::clamps && !are_ordinary<stray_integer>(batch, wave, shortcut.c)) return false;
    add_by_model<Model>(batch, wave, shortcut, shortcut.a.unpack_integers(batch, wave),
                        shortcut.b.unpack_integers(batch, wave));
    return true;
  }

  [[gnu::always_inline]] static bool multiply_floats(auto batch, Wave& wave,
                                                     const Shortcut& shortcut) {
    FactorsByDepth& a = shortcut.a.unpack_floats(batch, wave);
    FactorsByDepth& b = shortcut.b.unpack_floats(batch, wave);
    const bool has_ordinary_factors = a.is_ordinary && b.is_ordinary;
    // Wider factors keep their infinities and NaNs when unpacked.
    if (shortcut.a.has_bytes() && !has_ordinary_factors) return false;
    if constexpr (std::same_as<Model, Fused>) {
      add_plainly<Model>(wave, shortcut, a, b);
    } else if (OfRdna3<Model> || !add_if_uncut<Model>(batch, wave, shortcut, a, b)) {
      if constexpr (Aligns<Model>) {
        if (!has_ordinary_factors || !are_ordinary<ordinary::stray_float>(batch, wave, shortcut.c))
          return false;
        if constexpr (OfRdna<Model>) {
          shortcut.a.split<Model>(batch, a, Model::product_bias);
          shortcut.b.split<Model>(batch, b, 0);
        } else {
          shortcut.a.find_exponents<MatrixUnit::a>(batch, a);
          shortcut.b.find_exponents<MatrixUnit::b>(batch, b);
        }
      }
      add_by_model<Model>(batch, wave, shortcut, a, b);
    }
    return true;
  }
};

// Factors that are f32s already, and that nothing changes, are read from their registers.
template <unsigned Depth>
struct MultiplyInRegisters {
  static const Step* run(auto /*batch*/, Wave& wave, const Step& step) {
    const auto& shortcut = step.data_as<Shortcut>();
    std::array<std::pair<const u32*, const u32*>, Depth> factors;
    repeat<Depth>([&](unsigned k) {
      factors[k] = {shortcut.a.dwords_at(wave, k), shortcut.b.dwords_at(wave, k)};
    });
    add_fused<false>(
        shortcut.quads, Depth, start_sums(wave, shortcut), [&](const Quad& quad, std::size_t k) {
          return std::pair(factors[k].first + quad.a_lane, factors[k].second + quad.b_lane);
        });
    return step.target;
  }
};

template <unsigned Depth>
constexpr const Primitive* in_registers =
    &vectorised<MultiplyInRegisters<Depth>, {.kind = OpKind::skip}>;

template <class Model>
constexpr const Primitive* at_once =
    &vectorised<MultiplyAtOnce<Model>, {.kind = OpKind::skip, .writes = state::matrix_unit}>;

const Primitive* shortcut_for_f32s(unsigned depth, const MatrixOperands& operands) {
  const auto stays = [&](const Fragment& factor) {
    return !factor.flushes && !factor.place().overlaps(operands.d.place());
  };
  if (!stays(operands.a) || !stays(operands.b)) return at_once<Fused>;
  switch (depth) {
    case 1: return in_registers<1>;
    case 2: return in_registers<2>;
    case 4: return in_registers<4>;
    default: return at_once<Fused>;
  }
}

// Null if there is none. It agrees with the choice in multiply.cpp.
const Primitive* shortcut_of(const Emitter& emitter, const MatrixShape& shape,
                             const MatrixOperands& operands) {
  using ordinary::Widened;
  const Family family = emitter.processor().family;
  if (!shape.d.format) {
    if (emitter.bits(Field::clamp) != 0) return at_once<ordinary::Integers<16, true>>;
    return shape.depth % 16 == 0 ? at_once<ordinary::Integers<16>> : at_once<ordinary::Integers<4>>;
  }
  if (shape.a.format == format::f32) return shortcut_for_f32s(shape.depth, operands);
  if (shape.d.format != format::f32) return nullptr;
  if (family == Family::rdna3) return at_once<ordinary::Rdna3<>>;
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

// RDNA 3 asks for a copy of A and B in each 16 lanes, and the shortcut reads only the first.
std::vector<Quad> quads_of(std::vector<Strip> strips, unsigned depth, Family family) {
  for (Strip& strip : strips) {
    if (family == Family::rdna3) strip = {static_cast<u16>(strip.a % strip_width), 0, strip.c};
  }
  std::ranges::sort(strips, {}, [](Strip strip) { return std::pair(strip.b, strip.a); });
  std::vector<Quad> quads;
  for (auto strip = strips.begin(); strip != strips.end(); strip += rows_at_once) {
    quads.push_back({.a_lane = strip->a,
                     .b_lane = strip->b,
                     .a = unpacked_place(strip->a, depth),
                     .b = unpacked_place(strip->b, depth),
                     .c = {strip[0].c, strip[1].c, strip[2].c, strip[3].c}});
  }
  return quads;
}

}  // namespace

void emit_shortcut(Emitter& emitter, const MatrixShape& shape, const MatrixProduct& product,
                   const MatrixOperands& operands, Label done) {
  const auto& [a, b, c, d] = operands;
  const bool is_shifted = c.first != d.first && std::abs(c.first - d.first) < d.slots;
  const Primitive* multiply = shortcut_of(emitter, shape, operands);
  if (multiply == nullptr || shape.is_sparse || shape.size < strip_width || is_shifted ||
      d.flushes || has_modifiers(a) || has_modifiers(b) || has_modifiers(c)) {
    return;
  }

  const Family family = emitter.processor().family;
  const std::vector<Quad> quads = quads_of(product.strips, shape.depth, family);
  const unsigned rows = std::ranges::max(quads, {}, &Quad::a_lane).a_lane + rows_at_once;
  const unsigned columns = quads.back().b_lane + strip_width;
  if (shape.depth * std::max(rows, columns) > FactorsByDepth::most_elements) return;
  Shortcut shortcut{.a = {a, product.a_places, rows, family},
                    .b = {b, product.b_places, columns, family},
                    .c = c,
                    .d = d.first,
                    .depth = shape.depth,
                    .quads = quads};
  emitter.emit(*multiply, {.dst = d.place(),
                           .src = {a.place(), b.place(), c.place()},
                           .label = done,
                           .data = emitter.keep(std::move(shortcut))});
}

}  // namespace wavekiln::emu
