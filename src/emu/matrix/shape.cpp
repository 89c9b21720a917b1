#include "emu/matrix/shape.h"

#include <charconv>

namespace wavekiln::emu {
namespace {

namespace format = sem::format;

ElementType float_type(sem::FloatFormat format) {
  return {static_cast<u8>(format == format::xf32 ? 32 : format.bits()), format};
}

ElementType type_for(const Emitter& emitter, isa::Element element, unsigned source) {
  if (element == isa::Element::f8f6f4) {
    constexpr std::array formats{format::fp8, format::bf8, format::fp6, format::bf6, format::fp4};
    const u32 choice = source == 0 ? emitter.bits(Field::cbsz) | emitter.bits(Field::matrix_a_fmt)
                                   : emitter.bits(Field::blgp) | emitter.bits(Field::matrix_b_fmt);
    if (choice >= formats.size()) emitter.illegal("it names no format");
    return float_type(formats[choice]);
  }
  if (const auto format = sem::format_of(element, emitter.processor().has_fnuz_floats()))
    return float_type(*format);
  const bool is_negated = emitter.has_modifier(source, isa::modifier::negate);
  switch (element) {
    case isa::Element::i32: return {.bits = 32};
    case isa::Element::i8: return {.bits = 8};
    case isa::Element::iu8: return {.bits = 8, .is_signed = is_negated};
    case isa::Element::iu4: return {.bits = 4, .is_signed = is_negated};
    default: emitter.unsupported();
  }
}

u16 place(unsigned slot, unsigned lane) { return slot * row_lanes + lane; }

// Runs of neighbouring elements are dealt out in turn to groups of lanes.
u16 dealt(unsigned index, unsigned run, unsigned groups, unsigned group_lanes) {
  return place(index / run / groups * run + index % run, index / run % groups * group_lanes);
}

MatrixProduct on_cdna(const MatrixShape& shape) {
  const unsigned size = shape.size;
  const unsigned groups = row_lanes / (size * shape.blocks);
  const auto places = [&](unsigned depth, unsigned bits) {
    const unsigned run = std::min(depth / groups, bits >= 8 ? 128 / bits : 32);
    std::vector<u16> all(depth);
    for (unsigned k = 0; k < depth; ++k) all[k] = dealt(k, run, groups, size * shape.blocks);
    return all;
  };
  MatrixProduct product{.columns = std::min(size, strip_width),
                        .a_places = places(shape.stored_depth(), shape.a.bits),
                        .b_places = places(shape.depth, shape.b.bits)};
  for (unsigned block = 0; block < shape.blocks; ++block) {
    for (unsigned row = 0; row < size; ++row) {
      // The smallest blocks lie side by side, and the others one after another.
      const unsigned run = shape.d.bits == 64 ? 1 : 4;
      const unsigned c = size == 4 ? dealt(row, run, 4, 16) + block * size
                                   : dealt(block * size + row, run, row_lanes / size, size);
      for (unsigned column = 0; column < size; column += strip_width)
        product.strips.push_back(
            {place(0, block * size + row), place(0, block * size + column), place(0, c + column)});
    }
  }
  return product;
}

// Each 16 lanes have all of A and B, and work out their own rows of D.
MatrixProduct on_rdna3(const MatrixShape& shape, unsigned lanes) {
  MatrixProduct product;
  for (unsigned k = 0; k < shape.depth; ++k) product.a_places.push_back(place(k, 0));
  product.b_places = product.a_places;
  for (unsigned row = 0; row < shape.size; ++row) {
    const u16 c = dealt(row, 1, lanes / 16, 16);
    product.strips.push_back({place(0, c % row_lanes + row), place(0, c % row_lanes), c});
  }
  return product;
}

// A wave of 64 has the later half of what a wave of 32 has in each lane in its upper lanes, unless
// that is less than a register.
MatrixProduct on_rdna4(const MatrixShape& shape, unsigned lanes) {
  const auto places = [&](unsigned count, unsigned bits, unsigned run_bits) {
    const unsigned slots = count / 2;
    const unsigned kept = lanes == 64 && slots * bits > 32 ? slots / 2 : slots;
    std::vector<u16> all(count);
    for (unsigned index = 0; index < count; ++index) {
      const u16 at = dealt(index, std::min(slots, run_bits / bits), 2, 16);
      all[index] = place(at / row_lanes % kept, at % row_lanes + at / row_lanes / kept * 32);
    }
    return all;
  };
  MatrixProduct product{.a_places = places(shape.stored_depth(), shape.a.bits, 64),
                        .b_places = places(shape.depth, shape.b.bits, shape.is_sparse ? 128 : 64)};
  for (const u16 c : places(shape.size, 32, 256))
    product.strips.push_back({place(0, product.strips.size()), 0, c});
  return product;
}

// A second block has the same B, and registers of its own for A and D.
MatrixProduct on_cdna5(const MatrixShape& shape) {
  const auto places = [](unsigned depth, unsigned run) {
    std::vector<u16> all(depth);
    for (unsigned k = 0; k < depth; ++k) all[k] = dealt(k, std::min(depth / 2, run), 2, 16);
    return all;
  };
  const auto run_of = [](ElementType type) { return type.bits >= 8 ? 128U / type.bits : 32; };
  const unsigned stored = shape.stored_depth();
  MatrixProduct product{
      .a_places = places(stored, run_of(shape.a)),
      .b_places = places(shape.depth, run_of(shape.b) * (shape.is_sparse ? 2 : 1)),
      .index_places = places(stored, stored)};
  for (unsigned block = 0; block < shape.blocks; ++block) {
    for (unsigned row = 0; row < shape.size; ++row) {
      product.strips.push_back(
          {place(block * stored / 2, row), 0, dealt(block * shape.size + row, 8, 2, 16)});
    }
  }
  return product;
}

}  // namespace

MatrixShape shape_of(const Emitter& emitter) {
  const auto& [size, depth, blocks, is_sparse, a, b, c, d, scale_block] =
      emitter.instruction().info().matrix;
  return {size, depth, blocks, is_sparse, type_for(emitter, a, 0), type_for(emitter, b, 1),
          type_for(emitter, c, 2),
          // A sparse one adds in place, so even "bf16f32" leaves f32s.
          type_for(emitter, is_sparse ? c : d, 2)};
}

MatrixProduct product_of(const MatrixShape& shape, Family family, unsigned lanes) {
  if (family == Family::rdna3) return on_rdna3(shape, lanes);
  if (family == Family::cdna5) return on_cdna5(shape);
  MatrixProduct product = family == Family::rdna4 ? on_rdna4(shape, lanes) : on_cdna(shape);
  product.index_places = product.a_places;
  return product;
}

}  // namespace wavekiln::emu
