// What an atomic instruction stores, given what memory held. Most are plain arithmetic from the
// other files; these are the rest.
#pragma once

#include "emu/semantics/types.h"

namespace wavekiln::emu::sem {

template <class T>
T exchange(T /*old*/, T value) {
  return value;
}
template <class T>
T compare_and_swap(T old, T expected, T value) {
  return old == expected ? value : old;
}
template <class T>
T increment_to_limit(T old, T limit) {
  return old >= limit ? 0 : old + 1;
}
template <class T>
T decrement_from_limit(T old, T limit) {
  return old == 0 || old > limit ? limit : old - 1;
}
template <class T>
T clear_and_set(T old, T clear, T set) {
  return (old & ~clear) | set;
}

inline u32 subtract_or_add(u32 old, u32 down, u32 up) {
  return old >= down ? old - down : old + up;
}

}  // namespace wavekiln::emu::sem
