// What RDNA's ray tracer does for one lane: it tests a ray against one node of a bounding volume
// hierarchy. The manuals leave out the nodes' layouts, which are those of AMD's GPURT library.
#pragma once

#include <array>

#include "emu/texture/bit_fields.h"
#include "formats/target/processor.h"

namespace wavekiln::emu::tex {

struct Ray {
  using Vector = std::array<f32, 3>;

  f32 extent = 0;
  Vector origin{}, direction{}, inverse_direction{};
  u8 instance_mask = 0xff;
};

struct Node {
  static constexpr unsigned most_bytes = 128;

  u64 address = 0;
  unsigned bytes = 0;  // None if the hardware does not look at it.
  unsigned type = 0;
  unsigned flags = 0;  // The ray's, from the top of the pointer.
};

// The four SGPRs that describe a hierarchy.
class Hierarchy {
 public:
  // A narrow one gives four dwords, and the others ten.
  enum class Instruction : u8 { narrow, dual, eight_wide };
  using Four = std::array<u32, 4>;
  using Ten = std::array<u32, 10>;

  Hierarchy(const Four& words, const Processor& processor, Instruction instruction);

  // A pointer counts eight bytes at a time, and has the node's type in its low bits.
  [[nodiscard]] Node node_at(u64 pointer, u32 offset = 0) const;

  [[nodiscard]] Four intersect(const Node& node, const Ray& ray) const;
  // At an instance, these two move the ray into its space.
  [[nodiscard]] Ten intersect_both(const Node& first, const Node& second, Ray& ray) const;
  [[nodiscard]] Ten intersect_eight(const Node& node, Ray& ray) const;

 private:
  struct Boxes;
  struct Child;
  struct Crossing;

  void test_four(std::span<Child, 4> children, const Boxes& four, const Ray& ray) const;
  void sort(std::span<Child> children) const;
  void test_boxes(std::span<Child, 4> children, const Node& node, const Ray& ray) const;
  void test_quantised(std::span<Child> children, std::span<const u32> words,
                      std::array<u32, 2> bases, unsigned flags, const Ray& ray) const;
  void apply_flags(Crossing& crossing, unsigned flags, bool is_opaque, bool is_procedural) const;
  [[nodiscard]] Four test_triangle(const Node& node, const Ray& ray) const;
  [[nodiscard]] Ten test_pair(const Node& node, const Ray& ray) const;
  [[nodiscard]] Ten enter_instance(const Node& node, Ray& ray) const;

  enum class Order : u8 { nearest, longest, nearest_middle };

  Instruction instruction_;
  bool is_gfx12_;
  u64 base_;
  u64 last_node_;
  f32 growth_;
  Order order_;
  bool sorts_;
  bool sorts_triangles_first_;
  bool sorts_both_together_;
  bool has_instances_;
  bool has_flags_;
  bool has_precise_boxes_;
  bool gives_barycentrics_;
};

}  // namespace wavekiln::emu::tex
