// What an analysis knows of each slot at one place in the code. It is a State for `follow`.
#pragma once

#include <algorithm>

#include "emu/jit/request.h"

namespace wavekiln::emu::jit {

// common_to(Fact, Fact) gives what is still known where two ways meet.
template <class Fact>
struct SlotFacts : std::array<Fact, slot::first_lanes> {
  bool meet(const SlotFacts& other) {
    const SlotFacts before = *this;
    std::ranges::transform(before, other, this->begin(),
                           [](Fact a, Fact b) { return a == b ? a : common_to(a, b); });
    return *this != before;
  }

  // These two ignore rows.
  [[nodiscard]] bool are_all(Place place, Fact fact) const {
    return place.file != Place::File::slots ||
           std::count(this->begin() + place.first, this->begin() + place.end(), fact) ==
               place.count;
  }
  void fill(Place place, Fact fact) {
    if (place.file == Place::File::slots)
      std::fill_n(this->begin() + place.first, place.count, fact);
  }
};

}  // namespace wavekiln::emu::jit
