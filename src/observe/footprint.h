// Views of the addresses that a memory instruction's first step has left in Wave::access.
#pragma once

#include <algorithm>

#include "emu/interpreter/handler.h"

// For the few loops on which the checkers' speed depends.
#define WAVEKILN_FOR_EACH_HOST gnu::target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")

namespace wavekiln::observe {

using namespace emu;

// The bytes of one register in one lane.
struct Piece {
  unsigned lane;
  unsigned dword;
  u64 address;
  unsigned size;
  bool is_in_range;  // Else the hardware drops it.
  // A misaligned dword of scratch goes on in the lane's next one.
  u64 rest_address = 0;
  unsigned rest_size = 0;
};

// What one lane moves may be spread out, but these are the cases in which it is not, or in which
// the lanes together fill whole rows.
struct Extent {
  u64 first = 0;
  u64 end = 0;
  u64 address_bits = 0;  // All the addresses and the size ORed, which tells their alignment.
};

class Footprint {
 public:
  // A scalar access is that of lane 0.
  Footprint(const Wave& wave, unsigned size, bool is_scalar)
      : bytes(size), lanes(is_scalar ? 1 : wave.exec()), wave_(wave), access_(wave.access) {}

  // Whether `extent` and `for_each_run` may be used.
  [[nodiscard]] bool has_runs() const {
    return access_.pattern == Access::Pattern::interleaved ? bytes >= 4 && wave_.is_all_active()
                                                           : access_.pattern != irregular;
  }
  [[nodiscard]] Extent extent() const;

  // Calls visit(first cell, count), where the cells are 1 << shift bytes each from `base` on. The
  // count is a constant wherever there are many calls.
  [[gnu::always_inline]] void for_each_run(u64 base, unsigned shift, auto visit) const {
    const unsigned cells = bytes >> shift;
    const u64 first = (address_of(access_.first) - base) >> shift;
    const auto scattered = [&](auto count) __attribute__((always_inline)) {
      for (LaneMask left = lanes; left != 0; left &= left - 1) {
        [[clang::always_inline]] visit((access_.address[std::countr_zero(left)] - base) >> shift,
                                       count);
      }
    };
    if (access_.pattern != Access::Pattern::scattered) {
      const unsigned copies = access_.pattern == Access::Pattern::uniform ? 1 : wave_.lane_count();
      [[clang::always_inline]] return visit(first, cells * copies);
    }
    switch (cells) {
      case 1: return scattered(Batch<1>());
      case 2: return scattered(Batch<2>());
      case 4: return scattered(Batch<4>());
      case 8: return scattered(Batch<8>());
      case 16: return scattered(Batch<16>());
      default: return scattered(cells);
    }
  }

  [[nodiscard]] Piece piece(unsigned lane, unsigned dword) const;

  // Lanes that a buffer's range check has dropped are left out.
  void for_each_piece(auto visit) const {
    for_each_lane_in(lanes, [&](unsigned lane) {
      for (unsigned dword = 0; dword < dwords(); ++dword) {
        const Piece next = piece(lane, dword);
        if (next.is_in_range || !is_range_checked) visit(next);
      }
    });
  }

  [[nodiscard]] unsigned dwords() const { return divide_up(bytes, 4); }

  unsigned bytes;
  LaneMask lanes;
  bool is_range_checked = false;

 private:
  static constexpr Access::Pattern irregular = Access::Pattern::irregular;

  const Wave& wave_;
  const Access& access_;
};

}  // namespace wavekiln::observe
