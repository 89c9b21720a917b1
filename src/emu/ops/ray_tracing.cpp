// The instructions that test a ray against a node. Micro-ops have the addresses in src[0], and the
// resource in src[1].
#include "emu/interpreter/elements.h"
#include "emu/interpreter/transpose.h"
#include "emu/ops/ops.h"
#include "emu/ops/texture_unit.h"
#include "emu/texture/rays.h"

namespace wavekiln::emu {
namespace {

using tex::Hierarchy;
using Kind = Hierarchy::Instruction;

constexpr unsigned piece_bytes = 16;  // The most that a locator can tell observers of.
constexpr unsigned pieces_per_node = tex::Node::most_bytes / piece_bytes;

// The wide instructions' addresses are a base, the extent, a mask, the ray and the nodes' offsets.
constexpr unsigned wide_origin = 4, wide_offsets = 10;

struct RayForm {
  Kind kind;
  unsigned pointer_dwords = 2;
  bool has_halves = false;     // For the direction and its inverse.
  bool pairs_by_axis = false;  // Else the inverse follows the whole direction.

  [[nodiscard]] unsigned node_count() const { return kind == Kind::dual ? 2 : 1; }
  [[nodiscard]] unsigned address_count() const {
    if (kind != Kind::narrow) return wide_offsets + node_count();
    return pointer_dwords + (has_halves ? 7 : 10);
  }
};

class Tracing {
 public:
  Tracing(const Wave& wave, const Step& step)
      : form(step.data_as<RayForm>()),
        hierarchy(wave.get<Hierarchy::Four>(step.src[1]), *wave.shared.processor, form.kind),
        rows_(&wave.rows[step.src[0]]) {}

  [[nodiscard]] tex::Node node(unsigned lane, unsigned number) const {
    return hierarchy.node_at(
        rows_[0][lane] | (form.pointer_dwords == 2 ? u64{rows_[1][lane]} << 32 : 0),
        form.kind == Kind::narrow ? 0 : rows_[wide_offsets + number][lane]);
  }

  [[nodiscard]] tex::Ray ray(unsigned lane) const {
    const unsigned origin = form.kind == Kind::narrow ? form.pointer_dwords + 1 : wide_origin;
    const auto vector = [&](unsigned first) {
      return tex::Ray::Vector{from_bits<f32>(rows_[first][lane]),
                              from_bits<f32>(rows_[first + 1][lane]),
                              from_bits<f32>(rows_[first + 2][lane])};
    };
    tex::Ray ray{from_bits<f32>(rows_[form.pointer_dwords][lane]), vector(origin),
                 vector(origin + 3)};
    if (form.kind != Kind::narrow) {
      ray.instance_mask = rows_[form.pointer_dwords + 1][lane];
    } else if (!form.has_halves) {
      ray.inverse_direction = vector(origin + 6);
    } else {
      const auto half = [&](unsigned index) -> f32 {
        return from_bits<f16>(element_at(&rows_[origin + 3], lane, 16 * index, 16));
      };
      for (unsigned axis = 0; axis < 3; ++axis) {
        ray.direction[axis] = half(form.pairs_by_axis ? 2 * axis : axis);
        ray.inverse_direction[axis] = half(form.pairs_by_axis ? 2 * axis + 1 : 3 + axis);
      }
    }
    return ray;
  }

  const RayForm& form;
  Hierarchy hierarchy;

 private:
  const Lanes* rows_;
};

void locate_node_piece(Wave& wave, const Step& step) {
  const Tracing tracing(wave, step);
  const unsigned start = step.offset % pieces_per_node * piece_bytes;
  locate_lanes(wave, of_size(step, piece_bytes), piece_bytes, [&](unsigned lane) {
    const tex::Node node = tracing.node(lane, step.offset / pieces_per_node);
    return start < node.bytes ? node.address + start : 0;
  });
}

// Does those lanes of a narrow instruction whose nodes are plain boxes, eight at a time. It leaves
// the others in the mask `flag_out`.
struct TestPlainBoxes {
  static constexpr unsigned strand = 8;
  static constexpr unsigned dwords = 4 + 4 * 6;

  static void run(auto batch, Wave& wave, const Step& step) {
    const Tracing tracing(wave, step);
    const Lanes* rows = &wave.rows[step.src[0]];
    const Lanes& high = tracing.form.pointer_dwords == 2 ? rows[1] : wave.rows[row::zero];
    const u32 leaders_high = high[first_lane(wave.exec())];
    const Hierarchy::PlainBoxes boxes = tracing.hierarchy.plain_boxes_in(
        wave.memory.remembered_regions[step.region_hint], leaders_high);
    Lanes& distances = wave.rows[row::staging];
    const LaneMask plain = wave.exec() & lanes_where(wave, batch, [&](std::size_t lane) {
                             const u32 distance = std::rotr(rows[0][lane] - boxes.first_pointer, 3);
                             const bool is_plain = distance < boxes.count;
                             distances[lane] = is_plain ? distance : 0;
                             return high[lane] == leaders_high && is_plain;
                           });
    wave.set(step.flag_out, wave.exec() & ~plain);
    for (unsigned first = 0; first < wave.lane_count(); first += strand) {
      if (bit_field(plain, first, strand) != 0)
        test_strand(
            tracing.hierarchy.box_test(),
            [&](unsigned lane) { return boxes.first_address + u64{64} * distances[first + lane]; },
            first, rows + tracing.form.pointer_dwords, &wave.rows[step.dst]);
    }
  }

  // `ray` has the rows of the extent, the origin, the direction and its inverse.
  [[gnu::always_inline]] static void test_strand(const tex::BoxTest test, auto address_of,
                                                 std::size_t first, const Lanes* ray, Lanes* to) {
    alignas(32) std::array<std::array<f32, strand>, dwords> words;
#pragma unroll
    for (std::size_t at = 0; at < dwords; at += 4) {
      load_eight_lanes<4>([&](unsigned lane) { return pointer_to(address_of(lane) + 4 * at); },
                          [&](unsigned dword) { return words[at + dword].data(); });
    }
    for_each_lane<strand>(Batch<strand>(), [&](std::size_t lane) {
      const auto word = [&](unsigned at) { return words[at][lane]; };
      const auto given = [&](unsigned at) { return from_bits<f32>(ray[at][first + lane]); };
      const tex::Ray own{.extent = given(0),
                         .origin = {given(1), given(2), given(3)},
                         .inverse_direction = {given(7), given(8), given(9)}};
      std::array<tex::Child, 4> children;
#pragma unroll
      for (unsigned index = 0; index < 4; ++index) {
        const unsigned at = 4 + 6 * index;
        children[index] = test.of(
            bits_of(word(index)),
            {word(at), word(at + 1), word(at + 2), word(at + 3), word(at + 4), word(at + 5)}, own);
      }
      test.sort(children);
#pragma unroll
      for (unsigned index = 0; index < 4; ++index)
        to[index][first + lane] = children[index].pointer;
    });
  }
};

// In the active lanes of the mask scalar[0]. The wide instructions' results are followed by the
// ray.
void intersect_ray(Wave& wave, const Step& step) {
  const LaneMask lanes = wave.exec() & wave.read<LaneMask>(step.scalar[0]);
  if (lanes == 0) return;
  const Tracing tracing(wave, step);
  for_each_lane_in(lanes, [&](unsigned lane) {
    const auto node = [&](unsigned number) {
      const tex::Node it = tracing.node(lane, number);
      if (it.bytes != 0 && region_holding(wave, step, it.address, it.bytes) == nullptr)
        refuse_access(wave, of_size(step, it.bytes), it.address, lane);
      return it;
    };
    Lanes* next = &wave.rows[step.dst];
    const auto give = [&](const auto& values) {
      for (const auto value : values) (*next++)[lane] = bits_of(value);
    };
    tex::Ray ray = tracing.ray(lane);
    const Hierarchy& hierarchy = tracing.hierarchy;
    if (tracing.form.kind == Kind::narrow) return give(hierarchy.intersect(node(0), ray));
    give(tracing.form.kind == Kind::dual ? hierarchy.intersect_both(node(0), node(1), ray)
                                         : hierarchy.intersect_eight(node(0), ray));
    give(ray.origin);
    give(ray.direction);
  });
}

Lowering lowering(RayForm opcode) {
  return [=](Emitter& emitter) {
    RayForm form = opcode;
    const isa::Instruction& instruction = emitter.instruction();
    form.has_halves = form.kind == Kind::narrow && emitter.bits(Field::a16) != 0;
    // GFX11's five address operands pair them, but one run of VGPRs is as GFX10's.
    form.pairs_by_axis = emitter.processor().major >= 11 && instruction.size > 8;
    if (instruction.address_count < form.address_count()) emitter.illegal("it lacks addresses");
    MicroOp op{.src = {address_rows(emitter), emitter.source_sgprs(Field::srsrc, 4)},
               .data = emitter.keep(form)};
    for (; op.offset < static_cast<i32>(form.node_count() * pieces_per_node); ++op.offset)
      emitter.emit(in_texture_unit<locate_node_piece, locating_in(isa::Space::image)>, op);

    const unsigned results = form.kind == Kind::narrow ? 4 : 10;
    const unsigned ray_dwords = form.kind == Kind::narrow ? 0 : 6;
    op.dst = rows(emitter.temporary(results + ray_dwords), results + ray_dwords);
    op.scalar[0] = constant(all_lanes);
    if (form.kind == Kind::narrow && !form.has_halves) {
      MicroOp at_once = op;
      at_once.flag_out = slots(slot::discard, 2);
      emitter.emit(vectorised<TestPlainBoxes, {.reads = state::memory}>, at_once);
      op.scalar[0] = in_slots(slot::discard, 2);
    }
    emitter.emit(in_texture_unit<intersect_ray, {OpKind::transfer, state::memory}>, op);
    for (unsigned index = 0; index < ray_dwords; ++index) {
      copy_rows(emitter, row::first_vgpr + instruction.addresses[wide_origin + index],
                op.dst.first + results + index);
    }
    copy_rows(emitter, emitter.vgpr(Field::vdata, results), op.dst.first, results);
  };
}

}  // namespace

void add_ray_tracing_ops(Lowerings& table) {
  table.add({{"image_bvh_intersect_ray", lowering({Kind::narrow, 1})},
             {"image_bvh64_intersect_ray", lowering({Kind::narrow})},
             {"image_bvh_dual_intersect_ray", lowering({Kind::dual})},
             {"image_bvh8_intersect_ray", lowering({Kind::eight_wide})}});
}

}  // namespace wavekiln::emu
