// What a forecast goes by, and how far it may go.
#pragma once

#include "emu/semantics/types.h"

namespace wavekiln::emu::jit {

// What the code counts on. Each level has all that those after it have.
enum class Trust : u8 {
  whole_waves,  // Patterns across a wave, and steady values.
  vectors,      // Patterns within each vector.
  strides,      // And the usual cases.
  idioms,       // Their short forms, which have wide guards.
  nothing,
};

// A wave for which an expectation fails costs several times what the others save.
constexpr bool is_nearly_all(u32 part, u32 whole) { return whole - part <= whole / 16; }

// The first value that was seen, and how often.
template <class T>
struct Steady {
  T value{};
  u32 votes = 0;

  void note(const T& seen) {
    if (votes == 0) value = seen;
    votes += seen == value ? 1 : 0;
  }
};

}  // namespace wavekiln::emu::jit
