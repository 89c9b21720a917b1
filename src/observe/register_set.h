#pragma once

#include <array>

#include "emu/semantics/types.h"
#include "isa/effects.h"

namespace wavekiln::observe {

using namespace emu;
using isa::Registers;
namespace reg = isa::reg;

// After the real registers come four that hold what a load into LDS is carrying.
inline constexpr unsigned first_carried = reg::count;
inline constexpr unsigned tracked_registers = first_carried + 4;

struct RegisterSet {
  std::array<u64, divide_up(tracked_registers, 64)> words{};

  static u64 bit(unsigned number) { return u64{1} << number % 64; }

  [[nodiscard]] bool has(unsigned number) const { return (words[number / 64] & bit(number)) != 0; }
  void add(unsigned number) { words[number / 64] |= bit(number); }
  void remove(unsigned number) { words[number / 64] &= ~bit(number); }
};

}  // namespace wavekiln::observe
