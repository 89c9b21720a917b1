// What RDNA's ray tracer does for one lane: it tests a ray against one node of a bounding volume
// hierarchy. The manuals leave out the nodes' layouts, which are those of AMD's GPURT library.
#pragma once

#include <array>

#include "emu/memory/address_space.h"
#include "emu/texture/bit_fields.h"
#include "emu/texture/boxes.h"
#include "formats/target/processor.h"

namespace wavekiln::emu::tex {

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

  // Most nodes have boxes of f32 and meet a ray with no flags, and need only the BoxTest. For the
  // narrow instruction, these are the ones within a region whose pointers have a given high dword.
  // Their pointers count up by 8, and their addresses by 64.
  struct PlainBoxes {
    u32 first_pointer = 0;
    u32 count = 0;
    u64 first_address = 0;
  };
  [[nodiscard]] PlainBoxes plain_boxes_in(const Region& region, u32 high_dword) const;
  [[nodiscard]] const BoxTest& box_test() const { return box_test_; }

  [[nodiscard]] Four intersect(const Node& node, const Ray& ray) const;
  // At an instance, these two move the ray into its space.
  [[nodiscard]] Ten intersect_both(const Node& first, const Node& second, Ray& ray) const;
  [[nodiscard]] Ten intersect_eight(const Node& node, Ray& ray) const;

 private:
  struct Boxes;
  struct Crossing;

  void test_four(std::span<Child, 4> children, const Boxes& four, const Ray& ray) const;
  void test_boxes(std::span<Child, 4> children, const Node& node, const Ray& ray) const;
  void test_quantised(std::span<Child> children, std::span<const u32> words,
                      std::array<u32, 2> bases, unsigned flags, const Ray& ray) const;
  void apply_flags(Crossing& crossing, unsigned flags, bool is_opaque, bool is_procedural) const;
  [[nodiscard]] Four test_triangle(const Node& node, const Ray& ray) const;
  [[nodiscard]] Ten test_pair(const Node& node, const Ray& ray) const;
  [[nodiscard]] Ten enter_instance(const Node& node, Ray& ray) const;

  Instruction instruction_;
  bool is_gfx12_;
  u64 base_;
  u64 last_node_;
  BoxTest box_test_;
  bool sorts_both_together_;
  bool has_instances_;
  bool has_flags_;
  bool has_precise_boxes_;
  bool gives_barycentrics_;
};

}  // namespace wavekiln::emu::tex
