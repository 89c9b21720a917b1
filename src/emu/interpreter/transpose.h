// Sorts the dwords that lanes have side by side in memory into rows, as a compiler does badly.
#pragma once

#include "emu/interpreter/register_file.h"

namespace wavekiln::emu {

// Of eight lanes, from `Count` dwords each. Its shuffles stay within the halves of a host's vector.
template <unsigned Count>
[[gnu::always_inline]] inline void load_eight_lanes(auto address_of_lane, auto row_for_dword) {
  using Four = u32 __attribute__((ext_vector_type(4)));
  using Eight = u32 __attribute__((ext_vector_type(8)));
  std::array<Eight, 4> lanes;
#pragma unroll
  for (unsigned lane = 0; lane < 4; ++lane) {
    Four low{};
    Four high{};
    std::memcpy(&low, address_of_lane(lane), Count * sizeof(u32));
    std::memcpy(&high, address_of_lane(lane + 4), Count * sizeof(u32));
    lanes[lane] = __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  }
  const std::array<Eight, 4> pairs{
      __builtin_shufflevector(lanes[0], lanes[1], 0, 8, 1, 9, 4, 12, 5, 13),
      __builtin_shufflevector(lanes[2], lanes[3], 0, 8, 1, 9, 4, 12, 5, 13),
      __builtin_shufflevector(lanes[0], lanes[1], 2, 10, 3, 11, 6, 14, 7, 15),
      __builtin_shufflevector(lanes[2], lanes[3], 2, 10, 3, 11, 6, 14, 7, 15)};
#pragma unroll
  for (unsigned dword = 0; dword < Count; ++dword) {
    const Eight& first = pairs[dword & 2];
    const Eight& second = pairs[(dword & 2) + 1];
    const Eight row = dword % 2 == 0
                          ? __builtin_shufflevector(first, second, 0, 1, 8, 9, 4, 5, 12, 13)
                          : __builtin_shufflevector(first, second, 2, 3, 10, 11, 6, 7, 14, 15);
    std::memcpy(row_for_dword(dword), &row, sizeof row);
  }
}

}  // namespace wavekiln::emu
