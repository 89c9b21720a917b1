// A ray against the boxes of a node's children. None of this branches, so it can be vectorised over
// the children, or over the lanes of a wave.
#pragma once

#include <array>
#include <cmath>
#include <span>

#include "emu/semantics/types.h"

namespace wavekiln::emu::tex {

inline constexpr u32 no_node = UINT32_MAX;

// A pointer has its node's type in its low bits. The types below these are triangles.
inline constexpr unsigned half_boxes = 4, boxes = 5, instance = 6;

struct Ray {
  using Vector = std::array<f32, 3>;

  f32 extent = 0;
  Vector origin{}, direction{}, inverse_direction{};
  u8 instance_mask = 0xff;
};

// They are sorted by kind, and then by key.
struct Child {
  static constexpr i32 missed = 3;

  u32 pointer = no_node;
  i32 kind = missed;
  i32 key = 0;
};

struct BoxTest {
  enum class Order : u8 { nearest, longest, nearest_middle };

  f32 growth = 1;
  Order order = Order::nearest;
  bool sorts = false;
  bool sorts_triangles_first = false;
  bool favours_second_triangle = false;

  // The three low sides come before the high ones.
  [[nodiscard, gnu::always_inline]] Child of(u32 pointer, const std::array<f32, 6>& sides,
                                             const Ray& ray) const {
    // A ray that runs within a side's plane gives a NaN there, which must not count.
    f32 enters = NAN;
    f32 leaves = NAN;
#pragma unroll
    for (unsigned axis = 0; axis < 3; ++axis) {
      const f32 inverse = ray.inverse_direction[axis];
      const f32 low = (sides[axis] - ray.origin[axis]) * inverse;
      const f32 high = (sides[3 + axis] - ray.origin[axis]) * inverse;
      enters = __builtin_elementwise_maxnum(enters, std::signbit(inverse) ? high : low);
      leaves = __builtin_elementwise_minnum(leaves, std::signbit(inverse) ? low : high);
    }
    const f32 from = enters <= 0 ? 0 : enters;
    const f32 to = leaves > ray.extent ? ray.extent : leaves;
    const f32 key = order == Order::longest          ? from - to
                    : order == Order::nearest_middle ? enters + leaves
                                                     : from;
    const i32 size = from_bits<i32>(bits_of(key)) & INT32_MAX;
    const u32 hit = from <= to * growth ? pointer : no_node;
    const i32 own_kind = hit % 8 == 1 && favours_second_triangle ? 0 : hit % 8 < half_boxes ? 1 : 2;
    return {hit,
            hit == no_node          ? Child::missed
            : sorts_triangles_first ? own_kind
                                    : 0,
            key < 0 ? ~size : size};
  }

  // Of four or eight. The hardware's sorting network decides between children that tie.
  [[gnu::always_inline]] void sort(std::span<Child> children) const {
    constexpr std::pair<u8, u8> network[] = {{0, 2}, {1, 3}, {0, 1}, {2, 3}, {1, 2}, {4, 6}, {5, 7},
                                             {4, 5}, {6, 7}, {5, 6}, {0, 4}, {1, 5}, {2, 6}, {3, 7},
                                             {2, 4}, {3, 5}, {1, 2}, {3, 4}, {5, 6}};
#pragma clang loop unroll(full)
    for (const auto [first, second] : std::span(network).first(children.size() == 4 ? 5 : 19)) {
      Child& one = children[first];
      Child& other = children[second];
      const bool is_less = other.kind < one.kind + (other.key < one.key ? 1 : 0);
      const auto arrange = [swaps = __builtin_unpredictable(sorts && is_less)](auto& a, auto& b) {
        const auto lesser = swaps ? b : a;
        b = swaps ? a : b;
        a = lesser;
      };
      arrange(one.pointer, other.pointer);
      arrange(one.kind, other.kind);
      arrange(one.key, other.key);
    }
  }
};

}  // namespace wavekiln::emu::tex
