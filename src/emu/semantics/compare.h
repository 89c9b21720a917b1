#pragma once

#include <array>

#include "emu/semantics/types.h"

namespace wavekiln::emu::sem {

// Two numbers stand in exactly one of four relations, and a comparison is a set of them. The bits
// are those of the comparison's opcode.
enum Relation : u8 { less = 1, equal = 2, greater = 4, unordered = 8 };

// What mnemonics call each set.
inline constexpr std::array integer_relation_names{"f", "lt", "eq", "le", "gt", "ne", "ge", "t"};
inline constexpr std::array float_relation_names{"f",   "lt",  "eq",  "le",  "gt",  "lg",
                                                 "ge",  "o",   "u",   "nge", "nlg", "ngt",
                                                 "nle", "neq", "nlt", "tru"};

template <class T, unsigned Relations>
bool compare(T a, T b) {
  if constexpr ((Relations & unordered) != 0) {
    return !compare<T, ~Relations & 7>(a, b);
  } else {
    return ((Relations & less) != 0 && a < b) || ((Relations & equal) != 0 && a == b) ||
           ((Relations & greater) != 0 && a > b);
  }
}

}  // namespace wavekiln::emu::sem
