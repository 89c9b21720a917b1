#include "emu/memory/tile.h"

#include <algorithm>

#include "support/bytes.h"

namespace wavekiln::emu {

u64 Tile::field(unsigned group, unsigned first_bit, unsigned bits) const {
  const unsigned dword = std::array{0, 4, 12, 16}[group] + first_bit / 32;
  const u64 next = first_bit % 32 + bits > 32 ? descriptor_[dword + 1] : 0;
  return (descriptor_[dword] | next << 32) >> first_bit % 32 & ((u64{1} << bits) - 1);
}

Tile::Tile(const Descriptor& descriptor, bool is_store)
    : descriptor_(descriptor),
      is_valid_(field(0, 0, 2) != 0),
      gathers_(field(0, 31, 1) != 0),
      repeats_(!gathers_ && field(1, 19, 1) != 0),
      element_bytes_(1 << field(1, 16, 2)),
      sizes_{field(1, 112, 16), field(1, 128, 16), field(1, 144, 16), field(2, 112, 16),
             field(3, 80, 16)},
      edges_{field(1, 48, 32), field(1, 80, 32), field(2, 0, 32), field(2, 32, 32),
             field(3, 48, 32)},
      strides_{1, field(1, 160, 48), field(1, 208, 48), field(2, 64, 48), field(3, 0, 48)} {
  // To repeat, it has a count and two steps where the fourth dimension would be.
  if (gathers_ || repeats_) dimensions_ = gathers_ ? 2 : 3;
  if (gathers_) sizes_[1] = std::min<u64>(sizes_[1], field(0, 30, 1) != 0 ? 8 : 16);
  while (!gathers_ && dimensions_ > 1 && sizes_[dimensions_ - 1] == 0) --dimensions_;
  for (unsigned axis = 1; axis < dimensions_; ++axis) rows_per_repetition_ *= sizes_[axis];
  if (is_valid_ && sizes_[0] != 0) rows_ = rows_per_repetition_ * (repeats_ ? sizes_[3] + 1 : 1);
  if (!is_store && field(1, 20, 1) != 0) {
    bytes_between_gaps_ = 8 << field(1, 22, 3);
    gap_bytes_ = 4 * (field(1, 25, 7) + 1);
  }
}

Tile::Coordinates Tile::coordinates_of(u64 element) const {
  Coordinates found{};
  const unsigned outer = dimensions_ > 2 && strides_[2] > strides_[1] ? 2 : 1;
  for (const unsigned axis : {outer, 3 - outer}) {
    if (axis >= dimensions_ || strides_[axis] == 0 || edges_[axis] <= 1) continue;
    found[axis] = element / strides_[axis];
    element %= strides_[axis];
  }
  found[0] = element;
  return found;
}

Tile::Row Tile::row(u64 number) const {
  const u64 repetition = number / rows_per_repetition_;
  u64 rest = number % rows_per_repetition_;
  const u64 lds_element = repetition * edges_[3] + rest * sizes_[0];
  u64 element = repetition * strides_[3];
  const Coordinates corner = coordinates_of(element);
  if (gathers_) {
    const unsigned bits = field(0, 30, 1) != 0 ? 32 : 16;
    rest = field(2, rest * bits, bits);
  }
  bool is_inside = corner[0] < edges_[0];
  for (unsigned axis = 1; axis < dimensions_; ++axis) {
    const u64 index = gathers_ ? rest : rest % sizes_[axis];
    rest /= sizes_[axis];
    is_inside = is_inside && corner[axis] + index < edges_[axis];
    element += index * strides_[axis];
  }
  const u64 inside = is_inside ? std::min(sizes_[0], edges_[0] - corner[0]) : 0;
  return {.address = field(0, 64, 57) + element * element_bytes_,
          .lds_position = lds_element * element_bytes_,
          .bytes_inside = static_cast<u32>(inside * element_bytes_)};
}

u32 Tile::lds_offset(u64 position) const {
  const u64 gaps = bytes_between_gaps_ != 0 ? position / bytes_between_gaps_ : 0;
  return descriptor_[1] + position + gaps * gap_bytes_;
}

u64 Tile::bytes_before_gap(u64 position) const {
  return bytes_between_gaps_ != 0 ? bytes_between_gaps_ - position % bytes_between_gaps_
                                  : UINT32_MAX;
}

std::optional<u32> Tile::barrier() const {
  if (!is_valid_ || field(1, 18, 1) == 0) return std::nullopt;
  return 8 * field(1, 32, 16);
}

}  // namespace wavekiln::emu
