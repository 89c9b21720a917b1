#include "emu/dispatch/group_shape.h"

namespace wavekiln::emu {

GroupShape::GroupShape(const std::array<u32, 3>& size, unsigned wave_size)
    : wave_size_(wave_size),
      workitems_(size[0] * size[1] * size[2]),
      ids_(divide_up(workitems_, wave_size)) {
  std::array<u32, 3> id{};
  for (unsigned item = 0; item < workitems_; ++item) {
    for (unsigned axis = 0; axis < 3; ++axis)
      ids_[item / wave_size][axis][item % wave_size] = id[axis];
    for (unsigned axis = 0; axis < 3 && ++id[axis] == size[axis]; ++axis) id[axis] = 0;
  }
}

}  // namespace wavekiln::emu
