// MFMA and WMMA, dense and sparse. The opcode table says all that differs among them.
#include <algorithm>

#include "emu/lower/rows.h"
#include "emu/matrix/multiply.h"
#include "emu/matrix/packing.h"
#include "emu/matrix/shortcut.h"
#include "emu/ops/ops.h"

namespace wavekiln::emu {
namespace {

namespace modifier = isa::modifier;

// The blgp patterns: which 16 lanes of B each 16 lanes read.
constexpr std::array<std::array<u8, 4>, 8> b_lane_groups{{{0, 1, 2, 3},
                                                          {0, 1, 0, 1},
                                                          {2, 3, 2, 3},
                                                          {1, 2, 3, 0},
                                                          {0, 0, 0, 0},
                                                          {1, 1, 1, 1},
                                                          {2, 2, 2, 2},
                                                          {3, 3, 3, 3}}};

unsigned slots_of(const std::vector<u16>& places) {
  return std::ranges::max(places) / row_lanes + 1;
}

// LLVM decodes these as f32 or f64, with little regard for the instruction's types.
std::optional<f32> inline_float(const Emitter& emitter, Field field) {
  const isa::Operand& operand = emitter.instruction()[field];
  const f64 value =
      operand.value >> 32 != 0 ? from_bits<f64>(operand.value) : from_bits<f32>(operand.value);
  if (operand.kind != isa::Operand::Kind::constant || !std::isnormal(static_cast<f32>(value)))
    return std::nullopt;
  return value;
}

Row constant_row(Emitter& emitter, Field field, const ElementType& type) {
  if (type.bits == 64) return source_row(emitter, field, type_of<f64>);
  const auto value = inline_float(emitter, field);
  if (!value) return source_row(emitter, field, type_of<u32>);
  const u32 bits = type.format == sem::format::f16 ? bits_of(static_cast<f16>(*value))
                                                   : bits_of(*value) >> (32 - type.bits);
  return broadcast(emitter, constant(bits));
}

// `offset` is the blgp pattern, and scalar[0] the number of rows.
void regroup_lanes(Wave& wave, const Step& step) {
  const std::array<u8, 4>& groups = b_lane_groups[step.offset];
  for (unsigned index = 0; index < step.scalar[0].constant; ++index) {
    for (unsigned lane = 0; lane < row_lanes; ++lane)
      wave.rows[step.dst + index][lane] =
          wave.rows[step.src[0] + index][groups[lane / 16] * 16 + lane % 16];
  }
}

// Each run of `depth` elements along K has a scale, which is a byte of src[0].
struct Scaling {
  MatrixUnit::Matrix matrix;
  unsigned depth;
  unsigned size;
  std::vector<u16> places;
  std::optional<sem::FloatFormat> format{};  // Else they are f32 exponents.

  // Where the first is, and how far it is to those of the next run.
  unsigned first_lane = 0, first_byte = 0;
  unsigned lanes_per_run = 0, bytes_per_run = 0;
  unsigned first_place = 0;
};

void scale_factors(Wave& wave, const Step& step) {
  const auto& how = step.data_as<Scaling>();
  f64* values = &wave.shared.matrix_unit->matrices[how.matrix].values[how.first_place];
  for (unsigned run = 0; run < how.places.size() / how.depth; ++run) {
    const unsigned byte = how.first_byte + run * how.bytes_per_run;
    const u32* scales =
        &wave.rows[step.src[0] + byte / 4][how.first_lane + run * how.lanes_per_run];
    std::array<f64, row_lanes> factors{};
    for (unsigned row = 0; row < how.size; ++row) {
      const u8 code = scales[row] >> byte % 4 * 8;
      factors[row] = how.format ? sem::decode(*how.format, code) : sem::scale_of(code);
    }
    for (const u16 place : std::span(how.places).subspan(run * how.depth, how.depth)) {
      for (unsigned row = 0; row < how.size; ++row) values[place + row] *= factors[row];
    }
  }
}

class MatrixLowering {
 public:
  explicit MatrixLowering(Emitter& emitter)
      : emitter_(emitter),
        family_(emitter.processor().family),
        shape_(shape_of(emitter)),
        product_(product_of(shape_, family_, emitter.lane_count())) {}

  void lower() {
    // LLVM 22 also decodes RDNA 4's shapes for gfx1250, whose own are twice as deep.
    const unsigned least_bits = shape_.is_sparse ? 1024 : 512;
    if (family_ == Family::cdna5 && shape_.a.bits < 32 && !has_chosen_formats() &&
        shape_.depth * shape_.a.bits < least_bits)
      emitter_.unsupported();
    Fragment a = factor(MatrixUnit::a, shape_.a, product_.a_places);
    Fragment b = factor(MatrixUnit::b, shape_.b, product_.b_places);
    if (shape_.is_sparse) {
      choose_indices(2 * a.slots);
      // B's signs go by the element of A that it meets.
      for (const unsigned half : {0, 1})
        a.is_negated[half] ^= std::exchange(b.is_negated[half], false);
    } else if (shape_.a.bits != 64 && !has_chosen_formats()) {
      broadcast_blocks_of_a();
      rearrange_lanes(b);
    }
    const Fragment c = with_signs(sums(shape_.c, shape_.is_sparse ? Field::vdst : Field::src2));
    const Fragment d = sums(shape_.d, Field::vdst);
    const Label done = emitter_.new_label();
    if (family_ != Family::cdna3 || !emitter_.mode().clamps_f16_overflow())
      emit_shortcut(emitter_, shape_, product_, {a, b, c, d}, done);
    emit_unpack(emitter_, a);
    emit_unpack(emitter_, b);
    emit_unpack(emitter_, c);
    if (emitter_.has(Field::scale_src0)) {
      scale(MatrixUnit::a, Field::scale_src0, product_.a_places);
      scale(MatrixUnit::b, Field::scale_src1, product_.b_places);
    }
    emit_multiply(emitter_, shape_, product_);
    emit_pack(emitter_, d);
    emitter_.emit_label(done);
  }

 private:
  // Then cbsz and blgp are those formats.
  [[nodiscard]] bool has_chosen_formats() const {
    return emitter_.instruction().info().matrix.a == isa::Element::f8f6f4;
  }

  [[nodiscard]] bool flushes(const ElementType& type) const {
    if (type.format == sem::format::f32) return emitter_.mode().flushes_inputs(true);
    if (family_ == Family::rdna3) return type.format == sem::format::bf16;
    return family_ == Family::cdna2 && type.format && type.bits == 16;
  }

  Fragment located(Fragment fragment, Field field) {
    if (emitter_.mode().indexes_vgprs()) emitter_.unsupported("while VGPRs are indexed");
    if (emitter_.is_vgpr(field)) {
      const unsigned bits = fragment.slots * fragment.stride_bits;
      fragment.first = emitter_.vgpr(field, divide_up(bits, 32));
    } else {
      fragment.first = constant_row(emitter_, field, fragment.type);
      fragment.first_bit = fragment.stride_bits = 0;
    }
    return fragment;
  }

  [[nodiscard]] Fragment with_signs(Fragment fragment) const {
    const unsigned source = fragment.matrix;
    const bool has_signs =
        shape_.a.bits > 8 || (family_ == Family::cdna5 && source == MatrixUnit::c);
    if (!fragment.type.format || !has_signs) return fragment;
    // An f64 instruction has its neg bits where the others have blgp.
    const bool low =
        fragment.type.bits == 64
            ? family_ >= Family::cdna3 && bit_field(emitter_.bits(Field::blgp), source, 1) != 0
            : emitter_.has_modifier(source, modifier::negate);
    const bool high = emitter_.has_modifier(source, modifier::negate_high);
    const bool is_in_halves = source != MatrixUnit::c && fragment.type.bits == 16;
    fragment.is_negated = {low, is_in_halves ? high : low};
    fragment.is_absolute = high && !is_in_halves;
    return fragment;
  }

  Fragment factor(MatrixUnit::Matrix matrix, const ElementType& type,
                  const std::vector<u16>& places) {
    const unsigned blocks = family_ == Family::cdna5 && matrix == MatrixUnit::a ? shape_.blocks : 1;
    return with_signs(located({.type = type,
                               .matrix = matrix,
                               .slots = static_cast<u8>(blocks * slots_of(places)),
                               .stride_bits = type.bits,
                               .flushes = flushes(type)},
                              source_fields[matrix]));
  }

  Fragment sums(const ElementType& type, Field field) {
    const unsigned count = shape_.blocks * shape_.size * shape_.size;
    Fragment fragment{
        .type = type,
        .slots = static_cast<u8>(count / emitter_.lane_count()),
        .stride_bits = type.bits,
        .flushes = shape_.a.format == sem::format::f32 && flushes(type),
        .stays_finite = family_ == Family::cdna5 && emitter_.mode().clamps_f16_overflow()};
    // RDNA 3 does not pack 16-bit sums.
    if (family_ == Family::rdna3 && shape_.d.bits == 16) {
      fragment.stride_bits = 32;
      fragment.first_bit = emitter_.has_modifier(2, modifier::op_sel) ? 16 : 0;
    }
    return located(fragment, field);
  }

  // The register may hold the indices for several instructions.
  void choose_indices(unsigned bits) {
    const bool is_mfma = emitter_.has(Field::idx);
    const u32 set = is_mfma ? (emitter_.bits(Field::cbsz) == 0 ? emitter_.bits(Field::abid) : 0)
                            : emitter_.bits(Field::index_key);
    if (set != 0 && family_ == Family::cdna5) emitter_.unsupported("with index_key");
    product_.indices = emitter_.vgprs(is_mfma ? Field::idx : Field::src2, divide_up(bits, 32));
    product_.first_index_bit = set * bits % 32;
  }

  // In each 2^cbsz blocks, block number abid gives A to all.
  void broadcast_blocks_of_a() {
    const unsigned receivers = std::min(1U << emitter_.bits(Field::cbsz), shape_.blocks);
    const unsigned lanes = receivers * shape_.size;
    if (receivers == 1) return;
    for (Strip& strip : product_.strips) {
      strip.a = strip.a / lanes * lanes + emitter_.bits(Field::abid) % receivers * shape_.size +
                strip.a % shape_.size;
    }
  }

  void rearrange_lanes(Fragment& b) {
    const u32 pattern = emitter_.bits(Field::blgp);
    if (pattern == 0) return;
    const unsigned count = b.place().count;
    const Row from = std::exchange(b.first, emitter_.temporary(count));
    emitter_.emit(plain<regroup_lanes>, {.dst = rows(b.first, count),
                                         .src = {rows(from, count)},
                                         .scalar = {constant(count)},
                                         .offset = static_cast<i32>(pattern)});
  }

  void emit_scaling(Place scales, Scaling how) {
    emitter_.emit(plain<scale_factors, {.reads = state::matrix_unit, .writes = state::matrix_unit}>,
                  {.src = {scales}, .data = emitter_.keep(std::move(how))});
  }

  void scale(MatrixUnit::Matrix matrix, Field field, const std::vector<u16>& places) {
    Scaling how{matrix, emitter_.instruction().info().matrix.scale_block, shape_.size, places};
    if (family_ == Family::cdna5) return scale_by_bytes(std::move(how), field);

    how.lanes_per_run = shape_.size;
    how.first_byte = (emitter_.has_modifier(matrix, modifier::op_sel) ? 1 : 0) +
                     (emitter_.has_modifier(matrix, modifier::op_sel_high) ? 2 : 0);
    // Of an inline float, the exponent is taken.
    const auto value = inline_float(emitter_, field);
    const Row scales =
        value ? broadcast(emitter_, constant(bits_of(*value) >> 23 << 8 * how.first_byte))
              : source_row(emitter_, field, type_of<u32>);
    emit_scaling(rows(scales), std::move(how));
  }

  // A row's scales are all in one lane, in either half of the wave.
  void scale_by_bytes(Scaling how, Field field) {
    const bool is_a = how.matrix == MatrixUnit::a;
    const u32 format = emitter_.bits(is_a ? Field::matrix_a_scale_fmt : Field::matrix_b_scale_fmt);
    if (format > 2) emitter_.illegal("it names no format for its scales");
    if (format != 0) how.format = format == 1 ? sem::format::e5m3 : sem::format::fp8;

    Place scales;
    if (emitter_.is_vgpr(field)) {
      scales = emitter_.vgprs(field, shape_.depth / how.depth / 4);
      how.bytes_per_run = 1;
    } else if (emitter_.instruction()[field].kind == isa::Operand::Kind::scalar) {
      scales = rows(source_row(emitter_, field, type_of<u32>));
    } else {
      // The constant 0 stands for no scaling.
      if (emitter_.bits(field) != 0) emitter_.unsupported("with a constant as its scale");
      return;
    }
    const unsigned blocks = is_a ? shape_.blocks : 1;
    const u32 half = emitter_.bits(is_a ? Field::matrix_a_scale : Field::matrix_b_scale) % 2;
    for (unsigned block = 0; block < blocks; ++block) {
      how.first_lane = shape_.size * (blocks > 1 ? block : half);
      how.first_place = block * slots_of(how.places) * row_lanes;
      emit_scaling(scales, how);
    }
  }

  Emitter& emitter_;
  Family family_;
  MatrixShape shape_;
  MatrixProduct product_;
};

}  // namespace

void add_matrix_ops(Lowerings& table) {
  table.add_where(
      [](const isa::OpcodeInfo& info) {
        return info.group == isa::Group::mfma || info.group == isa::Group::wmma;
      },
      [](Emitter& emitter) { MatrixLowering(emitter).lower(); });
  // These are only decoded alone if no matrix instruction follows.
  for (const char* name :
       {"v_mfma_ld_scale_b32", "v_wmma_ld_scale_paired_b32", "v_wmma_ld_scale16_paired_b64"}) {
    table.add(name, [](Emitter& emitter) {
      emitter.illegal("an f8f6f4 matrix instruction has to follow it");
    });
  }
}

}  // namespace wavekiln::emu
