// The work-items of a workgroup, dealt out to its waves with x counting fastest. The last
// workgroups of a grid may be smaller than the rest, and are packed just as tightly.
#pragma once

#include <vector>

#include "emu/interpreter/wave.h"

namespace wavekiln::emu {

class GroupShape {
 public:
  GroupShape() = default;
  GroupShape(const std::array<u32, 3>& size, unsigned wave_size);

  [[nodiscard]] unsigned waves() const { return ids_.size(); }
  [[nodiscard]] LaneMask lanes_of(unsigned wave) const {
    return first_lanes(std::min(workitems_ - wave * wave_size_, wave_size_));
  }
  // A row for each axis.
  [[nodiscard]] const std::array<Lanes, 3>& ids_of(unsigned wave) const { return ids_[wave]; }

 private:
  unsigned wave_size_ = 0;
  unsigned workitems_ = 0;
  std::vector<std::array<Lanes, 3>> ids_;
};

}  // namespace wavekiln::emu
