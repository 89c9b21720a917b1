// gfx1250's tensor instructions copy a *tile*, a box within an array of up to five dimensions,
// between memory and LDS. Their descriptor, "D#" in the manual, is in four groups of SGPRs.
//
// In LDS the tile's rows follow one another. What lies beyond the array's edge is loaded as zeros,
// and is not stored.
#pragma once

#include <array>
#include <optional>

#include "emu/semantics/types.h"

namespace wavekiln::emu {

class Tile {
 public:
  // The groups have 4, 8, 4 and 4 dwords.
  using Descriptor = std::array<u32, 20>;

  struct Row {
    u64 address;
    u64 lds_position;  // For lds_offset.
    u32 bytes_inside;  // Of the array. The rest of the row is beyond its edge.
  };

  Tile(const Descriptor& descriptor, bool is_store);

  // Of all its repetitions.
  [[nodiscard]] u64 rows() const { return rows_; }
  [[nodiscard]] u32 row_bytes() const { return sizes_[0] * element_bytes_; }
  [[nodiscard]] Row row(u64 number) const;

  // A load may leave gaps in LDS, so that rows do not start in the same bank.
  [[nodiscard]] u32 lds_offset(u64 position) const;
  [[nodiscard]] u64 bytes_before_gap(u64 position) const;

  // The offset of a barrier in LDS, at which the copy arrives when it is done.
  [[nodiscard]] std::optional<u32> barrier() const;

 private:
  static constexpr unsigned most_dimensions = 5;
  using Coordinates = std::array<u64, most_dimensions>;

  [[nodiscard]] u64 field(unsigned group, unsigned first_bit, unsigned bits) const;
  [[nodiscard]] Coordinates coordinates_of(u64 element) const;

  Descriptor descriptor_;
  bool is_valid_;
  bool gathers_;  // Then the last two groups list its rows.
  bool repeats_;
  u32 element_bytes_;
  unsigned dimensions_ = most_dimensions;
  Coordinates sizes_{};
  Coordinates edges_{};
  Coordinates strides_{};
  u64 rows_per_repetition_ = 1;
  u64 rows_ = 0;
  u32 bytes_between_gaps_ = 0;  // 0 if there are none.
  u32 gap_bytes_ = 0;
};

}  // namespace wavekiln::emu
