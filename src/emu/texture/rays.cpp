#include "emu/texture/rays.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "support/bytes.h"

namespace wavekiln::emu::tex {
namespace {

using Triple = Ray::Vector;
// One number for each of four boxes.
using Floats = f32 __attribute__((ext_vector_type(4)));
using Words = u32 __attribute__((ext_vector_type(4)));

constexpr u32 sign = 1U << 31;
constexpr unsigned first_flag_bit = 54;
constexpr u64 without_flags = (u64{1} << first_flag_bit) - 1;

namespace flag {
constexpr unsigned force_opaque = 1, force_translucent = 2, keep_both_faces = 4, flip_faces = 8,
                   cull_back = 16, cull_front = 32, cull_opaque = 64, cull_translucent = 128,
                   skip_triangles = 256, skip_procedural = 512;
}

bool is_triangle(u32 pointer) { return pointer % 8 < half_boxes; }

template <std::size_t Count = Node::most_bytes / 4>
std::span<const u32, Count> words_of(const Node& node) {
  return std::span<const u32, Count>(reinterpret_cast<const u32*>(pointer_to(node.address)), Count);
}

Triple vector_at(const u32* words) { return load<Triple>(words); }

Triple inverse_of(const Triple& it) { return {1 / it[0], 1 / it[1], 1 / it[2]}; }

// `contents` has a bit each for a box that holds only opaque things, only others, only triangles,
// and only procedural primitives.
bool is_culled(unsigned contents, unsigned flags) {
  const auto has = [&](unsigned it) { return (flags & it) != 0; };
  const bool is_opaque =
      ((contents & 1) != 0 || has(flag::force_opaque)) && !has(flag::force_translucent);
  const bool is_translucent =
      ((contents & 2) != 0 || has(flag::force_translucent)) && !has(flag::force_opaque);
  return (is_opaque && has(flag::cull_opaque)) || (is_translucent && has(flag::cull_translucent)) ||
         ((contents & 4) != 0 && has(flag::skip_triangles)) ||
         ((contents & 8) != 0 && has(flag::skip_procedural));
}

// A node of up to eight pairs of triangles, whose vertices and indices are stored as the bits in
// which they differ.
class Packet {
 public:
  explicit Packet(const Node& node) {
    std::memcpy(bytes_.data(), pointer_to(node.address), Node::most_bytes);
    zeros_ = bits(15, 5);
    for (unsigned axis = 0; axis < 3; ++axis) {
      widths_[axis] = std::min(bits(5 * axis, 5) + 1, 32 - zeros_);
      const unsigned shared = 32 - zeros_ - widths_[axis];
      prefixes_[axis] = u64{bits(first_vertex_, shared)} << widths_[axis];
      first_vertex_ += shared;
    }
  }

  [[nodiscard]] unsigned pair_count() const { return bits(28, 3) + 1; }
  [[nodiscard]] u32 pair(unsigned number) const { return bits(1024 - 29 * (number + 1), 29); }
  [[nodiscard]] bool has_float_vertices() const { return bits(31, 1) == 0; }

  [[nodiscard]] Triple vertex(unsigned number) const {
    unsigned at = first_vertex_ + number * (widths_[0] + widths_[1] + widths_[2]);
    Triple vertex{};
    for (unsigned axis = 0; axis < 3; at += widths_[axis++])
      vertex[axis] = from_bits<f32>((prefixes_[axis] | bits(at, widths_[axis])) << zeros_);
    return vertex;
  }

  // The two lists of indices run away from each other.
  [[nodiscard]] u32 primitive_index(unsigned triangle) const {
    const BitField first{bits(42, 10), bits(32, 5)};
    const unsigned size = bits(37, 5);
    return index(triangle, first, {first.first + first.bits + (triangle - 1) * size, size});
  }
  [[nodiscard]] u32 geometry_index(unsigned triangle) const {
    const unsigned first_size = 2 * bits(20, 4);
    const BitField first{bits(42, 10) - first_size, first_size};
    const unsigned size = 2 * bits(24, 4);
    return index(triangle, first, {first.first - triangle * size, size});
  }

 private:
  // Past the end, they are zeros.
  [[nodiscard]] u32 bits(unsigned first, unsigned count) const {
    return load<u64>(&bytes_[std::min(first / 8, Node::most_bytes)]) >> first % 8 &
           BitField{first, count}.mask();
  }
  [[nodiscard]] u32 index(unsigned triangle, BitField first, BitField own) const {
    const u32 whole = bits(first.first, first.bits);
    return triangle == 0 ? whole : (whole & ~own.mask()) | bits(own.first, own.bits);
  }

  std::array<std::byte, Node::most_bytes + sizeof(u64)> bytes_{};
  unsigned zeros_;  // At the end of every coordinate.
  std::array<unsigned, 3> widths_{};
  std::array<u64, 3> prefixes_{};
  unsigned first_vertex_ = 52;  // The header and the prefixes come before it.
};

}  // namespace

struct Hierarchy::Boxes {
  Four pointers;
  std::array<std::array<f32, 4>, 6> sides;  // The three low ones, and then the high ones.
};

// Where a ray meets a triangle's plane. The distance and the weights of the vertices are all to be
// divided by `scale`, which is negative if the ray sees the triangle's back.
struct Hierarchy::Crossing {
  f32 distance = 0;
  f32 scale = 1;
  Triple weights{};
  bool is_hit = true;
  std::array<u32, 2> marks{};  // The signs of the two barycentrics, if they carry flags.

  Crossing() = default;

  // Both triangles at an edge work out the same number for it, so no ray slips between them.
  [[gnu::always_inline]] Crossing(const std::array<Triple, 3>& vertices, const Ray& ray) {
    using Exact = std::array<f64, 3>;
    std::array<Exact, 3> moved{};
    for (unsigned vertex = 0; vertex < 3; ++vertex) {
      for (unsigned axis = 0; axis < 3; ++axis)
        moved[vertex][axis] = vertices[vertex][axis] - ray.origin[axis];
    }
    const auto volume = [](const auto& a, const Exact& b, const Exact& c) {
      return a[0] * (b[1] * c[2] - b[2] * c[1]) + a[1] * (b[2] * c[0] - b[0] * c[2]) +
             a[2] * (b[0] * c[1] - b[1] * c[0]);
    };
    const auto& [a, b, c] = moved;
    const Exact edges{volume(ray.direction, c, b), volume(ray.direction, a, c),
                      volume(ray.direction, b, a)};
    const f64 sum = edges[0] + edges[1] + edges[2];
    const f64 along = volume(a, c, b);
    const f64 side = std::copysign(1.0, sum);
    is_hit = std::min(std::min(edges[0] * side, edges[1] * side),
                      std::min(edges[2] * side, along * side)) >= 0 &&
             sum * side > 0;
    scale = static_cast<f32>(sum);
    distance = is_hit ? static_cast<f32>(along) : sum < 0 ? -HUGE_VALF : HUGE_VALF;
    for (unsigned vertex = 0; vertex < 3; ++vertex)
      weights[vertex] = static_cast<f32>(edges[vertex]);
  }
};

Hierarchy::Hierarchy(const Four& words, const Processor& processor, Instruction instruction)
    : instruction_(instruction), is_gfx12_(processor.major >= 12) {
  const auto field = [&](unsigned first, unsigned bits, unsigned since = 10) {
    return processor.major >= since ? BitField{first, bits}.in(words) : 0;
  };
  base_ = (words[0] | u64{field(32, 8)} << 32) << 8;
  last_node_ = words[2] | u64{field(96, 10)} << 32;
  box_test_ = {.growth = 1 + static_cast<f32>(field(55, 8)) * 0x1p-24F,
               .order = static_cast<BoxTest::Order>(field(53, 2, 11)),
               .sorts = field(63, 1) != 0,
               .sorts_triangles_first = field(52, 1, 12) != 0,
               .favours_second_triangle = instruction != Instruction::eight_wide};
  has_precise_boxes_ = field(116, 1, 12) != 0;
  sorts_both_together_ = field(117, 1, 12) != 0;
  has_instances_ = field(118, 1, 12) != 0 && instruction != Instruction::narrow;
  has_flags_ = field(119, 1, 11) != 0;
  gives_barycentrics_ = field(120, 1) != 0;
  if (instruction == Instruction::eight_wide && field(115, 1) == 0)
    throw Unsupported{"eight-wide nodes that are not compressed"};
}

Node Hierarchy::node_at(u64 pointer, u32 offset) const {
  const bool is_eight_wide = instruction_ == Instruction::eight_wide;
  const unsigned types = is_eight_wide ? 16 : 8;
  const u64 start = (pointer & without_flags) / 8 + (offset - offset % types) / 8;
  Node node{.address = base_ + 64 * start,
            .type = static_cast<unsigned>((instruction_ == Instruction::narrow ? pointer : offset) %
                                          types),
            .flags = has_flags_ ? static_cast<unsigned>(pointer >> first_flag_bit) : 0};
  if (start > last_node_) return node;
  if (is_triangle(node.type)) node.bytes = is_eight_wide ? 128 : 64;
  if (node.type == half_boxes && !is_eight_wide) node.bytes = 64;
  if (node.type == boxes) node.bytes = 128;
  if (node.type == instance && has_instances_) node.bytes = is_eight_wide ? 128 : 64;
  return node;
}

Hierarchy::PlainBoxes Hierarchy::plain_boxes_in(const Region& region, u32 high_dword) const {
  const u64 end = region.base + region.size;
  if (end < base_ + Node::most_bytes) return {};
  const u64 lowest = u64{high_dword} << 29;
  const u64 first = std::max(lowest, divide_up(std::max(region.base, base_) - base_, 64));
  const u64 last =
      std::min({lowest + UINT32_MAX / 8, last_node_, (end - base_ - Node::most_bytes) / 64});
  if (last < first) return {};
  return {static_cast<u32>(8 * first + boxes), static_cast<u32>(last - first + 1),
          base_ + 64 * first};
}

[[gnu::always_inline]] inline void Hierarchy::test_four(std::span<Child, 4> children,
                                                        const Boxes& four, const Ray& ray) const {
#pragma clang loop vectorize(assume_safety) vectorize_width(4) unroll(disable)
  for (unsigned index = 0; index < 4; ++index) {
    const auto& [a, b, c, d, e, f] = four.sides;
    children[index] = box_test_.of(
        four.pointers[index], {a[index], b[index], c[index], d[index], e[index], f[index]}, ray);
  }
}

[[gnu::always_inline]] inline void Hierarchy::test_boxes(std::span<Child, 4> children,
                                                         const Node& node, const Ray& ray) const {
  if (node.type == half_boxes && has_precise_boxes_) throw Unsupported{"high-precision box nodes"};
  const u32* words = words_of<4>(node).data();
  Boxes four{load<Four>(words), {}};
  for (unsigned side = 0; side < 6; ++side) {
    const auto of_each = [&](const auto* sides) {
      return std::array<f32, 4>{sides[side], sides[6 + side], sides[12 + side], sides[18 + side]};
    };
    four.sides[side] = node.type == boxes ? of_each(reinterpret_cast<const f32*>(&words[4]))
                                          : of_each(reinterpret_cast<const f16*>(&words[4]));
  }
  for (unsigned index = 0; index < 4 && node.flags != 0 && node.type == boxes; ++index) {
    if (is_culled(words[28] >> 8 * index, node.flags)) four.pointers[index] = no_node;
  }
  test_four(children, four, ray);
}

// `words` starts with an origin and a scale, which the children's corners count from. Their
// pointers count on from one of the `bases`: that of boxes, or that of the rest.
void Hierarchy::test_quantised(std::span<Child> children, std::span<const u32> words,
                               std::array<u32, 2> bases, unsigned flags, const Ray& ray) const {
  const Triple origin = vector_at(words.data());
  const u32 header = words[3];
  const std::span<const u32> records = words.last(3 * children.size());
  const std::size_t count = (header >> 28) % children.size() + 1;
  for (std::size_t first = 0; first < count; first += 4) {
    Boxes four{{no_node, no_node, no_node, no_node}, {}};
    for (std::size_t index = first; index < std::min(first + 4, count); ++index) {
      const std::span<const u32> record = records.subspan(3 * index, 3);
      const u32 type = bit_field(record[2], 24, 4);
      u32& base = bases[type == boxes ? 0 : 1];
      if ((record[1] >> 24 & ray.instance_mask) != 0 &&
          (flags == 0 || !is_culled(record[0] >> 24, flags)))
        four.pointers[index % 4] = (base & ~0xfU) | type;
      base += record[2] >> 28 << 4;
    }
    // Each dword of a record has two sides, of which a high one is rounded down.
    for (unsigned side = 0; side < 6; ++side) {
      const u32* word = &records[3 * first + side / 2];
      const Words steps =
          (Words{word[0], word[3], word[6], word[9]} >> side % 2 * 12 & 0xfff) + side / 3;
      const f32 step = from_bits<f32>(bit_field(header, side % 3 * 8, 8) << 23) / 4096;
      store(&four.sides[side], origin[side % 3] + __builtin_convertvector(steps, Floats) * step);
    }
    test_four(children.subspan(first).first<4>(), four, ray);
  }
  // Several boxes may bound one node.
  for (u32 previous = no_node; Child& child : children) {
    if (child.pointer != no_node && std::exchange(previous, child.pointer) == child.pointer)
      child = {};
  }
  if (bit_field(header, 24, 1) == 0) box_test_.sort(children);
}

void Hierarchy::apply_flags(Crossing& crossing, unsigned flags, bool is_opaque,
                            bool is_procedural) const {
  if (!has_flags_) return;
  const auto has = [&](unsigned it) { return (flags & it) != 0; };
  if (has(flag::flip_faces) && !is_procedural) {
    for (f32* it : {&crossing.distance, &crossing.scale}) *it = -*it;
  }
  const bool is_face_culled = !is_procedural && !has(flag::keep_both_faces) &&
                              has(crossing.scale < 0 ? flag::cull_back : flag::cull_front);
  if (is_face_culled || is_culled((is_opaque ? 1 : 2) | (is_procedural ? 8 : 4), flags)) {
    crossing = {};
    crossing.distance = HUGE_VALF;
    crossing.is_hit = false;
  }
  if (!is_gfx12_) return;
  const bool ends_search = has(flag::force_opaque) || (is_opaque && !has(flag::force_translucent));
  crossing.marks = {is_procedural ? sign : 0, ends_search ? 0 : sign};
}

// The node's last dword has a byte for each triangle, which says which weights to give.
Hierarchy::Four Hierarchy::test_triangle(const Node& node, const Ray& ray) const {
  constexpr std::array<std::size_t, 3> corners[] = {{0, 1, 2}, {1, 3, 2}, {2, 3, 4}, {2, 4, 0}};
  if (is_gfx12_ && node.type > 1) throw Unsupported{"pairs of box nodes"};
  const std::span words = words_of<16>(node);
  const u32 traits = words[15] >> 8 * node.type;
  const bool is_procedural = is_gfx12_ && has_flags_ && bit_field(traits, 6, 1) != 0;
  const auto vertex = [&](unsigned index) {
    return vector_at(&words[3 * corners[node.type][index]]);
  };
  Crossing crossing = is_procedural ? Crossing() : Crossing({vertex(0), vertex(1), vertex(2)}, ray);
  apply_flags(crossing, node.flags, bit_field(traits, 7, 1) != 0, is_procedural);

  Four result{bits_of(crossing.distance), bits_of(crossing.scale), words[15],
              crossing.is_hit ? 1U : 0U};
  for (unsigned index = 0; index < 2 && gives_barycentrics_; ++index) {
    const f32 weight = is_procedural ? 1 : crossing.weights[bit_field(traits, 2 * index, 2) % 3];
    result[2 + index] = is_gfx12_ && has_flags_ ? (bits_of(weight) & ~sign) | crossing.marks[index]
                                                : bits_of(weight);
  }
  return result;
}

[[gnu::flatten]] Hierarchy::Ten Hierarchy::test_pair(const Node& node, const Ray& ray) const {
  const Packet packet(node);
  if (!packet.has_float_vertices()) throw Unsupported{"triangles with 16-bit vertices"};
  const unsigned number = node.type % 4 + node.type / 8 * 4;
  const u32 pair = packet.pair(number);
  const u32 ends = (pair & 1) != 0 ? 3 : number + 1 == packet.pair_count() ? 1 : 0;
  Ten result{};
  for (std::size_t half = 0; half < 2; ++half) {
    const u32 triangle = pair >> (half == 0 ? 16 : 2);
    const auto vertex = [&](unsigned index) {
      return packet.vertex(bit_field(triangle, 1 + 4 * index, 4));
    };
    const bool is_procedural = bit_field(triangle, 1, 8) == 0xff;
    Crossing crossing =
        is_procedural ? Crossing() : Crossing({vertex(0), vertex(1), vertex(2)}, ray);
    apply_flags(crossing, node.flags, (triangle & 1) != 0, is_procedural);

    result[4 * half] = bits_of(crossing.is_hit ? crossing.distance / crossing.scale : HUGE_VALF);
    for (unsigned index = 0; index < 2; ++index) {
      const u32 weight = bits_of(is_procedural ? 1 : crossing.weights[1 + index] / crossing.scale);
      result[4 * half + 1 + index] = has_flags_ ? (weight & ~sign) | crossing.marks[index] : weight;
    }
    result[4 * half + 3] =
        packet.primitive_index(2 * number + half) << 1 | (crossing.scale < 0 ? 1 : 0);
    result[8 + half] = packet.geometry_index(2 * number + half) << 2 | ends;
  }
  return result;
}

// The node has a matrix of three rows, the pointer to another hierarchy, and a mask.
Hierarchy::Ten Hierarchy::enter_instance(const Node& node, Ray& ray) const {
  const std::span words = words_of<16>(node);
  const auto pointer = load<u64>(&words[12]);
  auto own_flags = static_cast<unsigned>(pointer >> first_flag_bit);
  const bool holds_triangles = (own_flags & flag::skip_triangles) == 0;
  constexpr unsigned forcing = flag::force_opaque | flag::force_translucent;
  if ((node.flags & forcing) != 0) own_flags &= ~forcing;
  const u64 inner = (pointer & without_flags) | u64{own_flags | node.flags} << first_flag_bit;

  Ten result{};
  result.fill(no_node);
  store(&result[2], inner);
  result[6] = bit_field(words[15], 0, 24);
  if ((words[15] >> 24 & ray.instance_mask) == 0 ||
      (node.flags & (holds_triangles ? flag::skip_triangles : flag::skip_procedural)) != 0)
    return result;

  const Ray outer = ray;
  for (std::size_t axis = 0; axis < 3; ++axis) {
    const auto row = load<std::array<f32, 4>>(&words[4 * axis]);
    const auto moved = [&](const Triple& it, f32 shift) {
      return std::fma(it[0], row[0], std::fma(it[1], row[1], std::fma(it[2], row[2], shift)));
    };
    ray.origin[axis] = moved(outer.origin, row[3]);
    ray.direction[axis] = moved(outer.direction, -0.0F);
  }
  result[7] = words[14];
  if (instruction_ == Instruction::dual) return result;

  // A compressed instance also has the boxes of up to four roots.
  ray.inverse_direction = inverse_of(ray.direction);
  std::array<Child, 4> roots{};
  test_quantised(roots, words_of(node).subspan(16), {}, node.flags, ray);
  result[7] = 0;
  for (unsigned index = 0; index < 4; ++index)
    result[7] |= (roots[index].pointer & 0xff) << 8 * index;
  return result;
}

Hierarchy::Four Hierarchy::intersect(const Node& node, const Ray& ray) const {
  if (node.bytes != 0 && is_triangle(node.type)) return test_triangle(node, ray);
  std::array<Child, 4> children{};
  if (node.bytes != 0 && node.type != instance) test_boxes(children, node, ray);
  box_test_.sort(children);
  return {children[0].pointer, children[1].pointer, children[2].pointer, children[3].pointer};
}

Hierarchy::Ten Hierarchy::intersect_both(const Node& first, const Node& second, Ray& ray) const {
  if (first.bytes != 0 && first.type == instance) return enter_instance(first, ray);
  ray.inverse_direction = inverse_of(ray.direction);
  Ten result{};
  result.fill(no_node);
  const auto has_boxes = [](const Node& it) {
    return it.bytes != 0 && (it.type == boxes || it.type == half_boxes);
  };
  if (sorts_both_together_ && has_boxes(first) && has_boxes(second)) {
    std::array<Child, 8> children{};
    test_boxes(std::span(children).first<4>(), first, ray);
    test_boxes(std::span(children).last<4>(), second, ray);
    box_test_.sort(children);
    std::ranges::transform(children, result.begin(), &Child::pointer);
    return result;
  }
  for (std::size_t half = 0; const Node& node : {first, second}) {
    std::ranges::copy(intersect(node, ray), &result[4 * half]);
    if (node.bytes != 0 && is_triangle(node.type)) result[8 + half] = words_of<16>(node)[14];
    ++half;
  }
  return result;
}

Hierarchy::Ten Hierarchy::intersect_eight(const Node& node, Ray& ray) const {
  Ten result{};
  result.fill(no_node);
  if (node.bytes == 0) return result;
  if (is_triangle(node.type)) return test_pair(node, ray);
  if (node.type == instance) return enter_instance(node, ray);

  const std::span words = words_of(node);
  constexpr u32 no_rotation = 0x7f;
  if ((words[7] & no_rotation) != no_rotation) throw Unsupported{"oriented bounding boxes"};
  ray.inverse_direction = inverse_of(ray.direction);
  std::array<Child, 8> children{};
  test_quantised(children, words.subspan(3), {words[0], words[1]}, node.flags, ray);
  std::ranges::transform(children, result.begin(), &Child::pointer);
  return result;
}

}  // namespace wavekiln::emu::tex
