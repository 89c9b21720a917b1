#include "observe/footprint.h"

namespace wavekiln::observe {
namespace {

[[WAVEKILN_FOR_EACH_HOST]] Extent extent_of_scattered(const Access& access, LaneMask lanes) {
  const u64 any = access.address[first_lane(lanes)];
  LaneFlags<> active;
  active.unpack(lanes);
  Extent extent{any, any, any};
  for (unsigned lane = 0; lane < row_lanes; ++lane) {
    const u64 own = access.address[lane];
    const u64 address = active[lane] != 0 ? own : any;
    extent.first = address < extent.first ? address : extent.first;
    extent.end = address > extent.end ? address : extent.end;
    extent.address_bits |= address;
  }
  return extent;
}

}  // namespace

Extent Footprint::extent() const {
  const u64 first = address_of(access_.first);
  switch (access_.pattern) {
    case Access::Pattern::uniform: return {first, first + bytes, first | bytes};
    case Access::Pattern::scattered: {
      const Extent starts = extent_of_scattered(access_, lanes);
      return {starts.first, starts.end + bytes, starts.address_bits | bytes};
    }
    default: return {first, first + u64{bytes} * wave_.lane_count(), first | bytes};
  }
}

Piece Footprint::piece(unsigned lane, unsigned dword) const {
  Piece piece{lane, dword, address_of(access_.first), std::min(bytes - 4 * dword, 4U), true};
  u64 stride = 4;
  switch (access_.pattern) {
    case Access::Pattern::uniform: break;
    case Access::Pattern::contiguous: piece.address += u64{lane} * bytes; break;
    case Access::Pattern::interleaved:
      piece.address += u64{lane} * 4;
      stride = u64{4} * wave_.lane_count();
      break;
    case Access::Pattern::scattered: piece.address = access_.address[lane]; break;
    case Access::Pattern::irregular:
      piece.address = access_.address[lane];
      piece.is_in_range = dword < 4 && has_lane(access_.in_range[dword], lane);
      if (has_lane(access_.swizzled, lane)) stride = access_.dword_stride;
      break;
  }
  piece.address += dword * stride;
  if (const unsigned room = 4 - piece.address % 4; stride != 4 && piece.size > room) {
    piece.rest_address = piece.address / 4 * 4 + stride;
    piece.rest_size = std::exchange(piece.size, room) - room;
  }
  return piece;
}

}  // namespace wavekiln::observe
