#include "emu/ir/progressions.h"

namespace wavekiln::emu {

std::optional<u32> Progressions::stride_of(Row row) const {
  if (row == row::zero) return 0;
  if ((known & vgprs_in(rows(row))) == 0) return std::nullopt;
  return strides[row - row::first_vgpr];
}

std::optional<u32> Progressions::stride_of(Place value) const {
  return value.count == 1 || stride_of(value.first + 1) == 0 ? stride_of(value.first)
                                                             : std::nullopt;
}

void Progressions::set(Row row, u32 stride) {
  known |= vgprs_in(rows(row));
  unwritten |= vgprs_in(rows(row));
  strides[row - row::first_vgpr] = stride;
}

void Progressions::forget(VgprSet vgprs) {
  for (VgprSet left = vgprs & known; left != 0; left &= left - 1)
    strides[std::countr_zero(left)] = 0;
  known &= ~vgprs;
  unwritten &= ~vgprs;
}

}  // namespace wavekiln::emu
