// A register is *live* at some point of a kernel if its value there may yet be read. The JIT does
// not store those that are not, and a wave does not clear them when it starts.
#pragma once

#include <bitset>
#include <unordered_map>

#include "emu/ir/progressions.h"

namespace wavekiln::emu {

using SlotSet = std::bitset<slot::first_lanes>;

// Any row that it has no room for counts as being in it. A first lane goes with its VGPR.
struct Registers {
  SlotSet slots;
  std::bitset<256> vgprs;

  static Registers all() { return {~std::bitset<256>(), ~std::bitset<256>()}; }

  void add(Place place) {
    const auto bits = [&](unsigned first) {
      return ~(~std::bitset<256>() << place.count) << first;
    };
    if (place.is_vgpr()) vgprs |= bits(place.first - row::first_vgpr);
    if (place.file == Place::File::slots) slots |= bits(place.first);
  }

  [[nodiscard]] bool has_slot(unsigned slot) const {
    return slot < slot::first_lanes ? slots[slot] : vgprs[slot - slot::first_lanes];
  }
  // Some slots last only for one instruction.
  [[nodiscard]] bool needs_slot(unsigned slot) const {
    return has_slot(slot) && (slot < slot::discard || slot >= slot::wave_lanes);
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
  struct Around {
    Registers before = Registers::all();
    Registers after = Registers::all();
    Registers in_inactive_lanes = Registers::all();  // Before.
  };

  // For each instruction that was looked at.
  std::unordered_map<u32, Around> by_address{};
  bool may_have_atomics = true;  // In those, or in any that were not looked at.

  [[nodiscard]] Around around(u32 address) const {
    const auto found = by_address.find(address);
    return found != by_address.end() ? found->second : Around();
  }
  [[nodiscard]] Registers at(Point point) const {
    return point.is_after ? around(point.address).after : around(point.address).before;
  }
};

}  // namespace wavekiln::emu
