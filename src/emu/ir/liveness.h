// A register is *live* at some point of a kernel if its value there may yet be read. The JIT does
// not store those that are not, and a wave does not clear them when it starts.
#pragma once

#include <bitset>
#include <unordered_map>

#include "emu/ir/progressions.h"

namespace wavekiln::emu {

// Any row that it has no room for counts as being in it. A first lane goes with its VGPR.
struct Registers {
  std::bitset<slot::first_lanes> slots;
  std::bitset<256> vgprs;

  static Registers all() { return {~std::bitset<256>(), ~std::bitset<256>()}; }

  [[nodiscard]] bool has_slot(unsigned slot) const {
    return slot < slot::first_lanes ? slots[slot] : vgprs[slot - slot::first_lanes];
  }
  [[nodiscard]] bool has_row(unsigned row) const {
    return row - row::first_vgpr >= vgprs.size() || vgprs[row - row::first_vgpr];
  }
  [[nodiscard]] VgprSet followed() const {
    return (vgprs & std::bitset<256>(~VgprSet{0})).to_ullong();
  }

  bool operator==(const Registers&) const = default;
};

// A point before or after the instruction at an address of the code map.
struct Point {
  u32 address = 0;
  bool is_after = false;
};

struct Liveness {
  // Before and after each instruction that was looked at.
  std::unordered_map<u32, std::array<Registers, 2>> by_address;

  [[nodiscard]] Registers at(Point point) const {
    const auto found = by_address.find(point.address);
    return found != by_address.end() ? found->second[point.is_after] : Registers::all();
  }
};

}  // namespace wavekiln::emu
