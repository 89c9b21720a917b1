#include "observe/statistics.h"

namespace wavekiln::observe {
namespace {

void keep_distinct(std::vector<u64>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

void count_lines(Counts& counts, const std::vector<Piece>& pieces) {
  std::vector<u64> starts;
  std::vector<u64> lines;
  for (const Piece& piece : pieces) {
    starts.push_back(piece.address);
    lines.push_back(piece.address / line_bytes);
    lines.push_back((piece.address + piece.size - 1) / line_bytes);
  }
  keep_distinct(starts);
  keep_distinct(lines);
  counts.lines += lines.size();
  counts.least_lines +=
      std::min(divide_up(starts.size() * pieces.front().size, line_bytes), lines.size());
}

}  // namespace

LaneAddresses::LaneAddresses(const Wave& wave, const Footprint& footprint)
    : lanes(footprint.lanes), bytes(footprint.bytes) {
  const Access& access = wave.access;
  if (access.pattern == Access::Pattern::irregular) lanes &= access.in_range[0];
  if (access.pattern == Access::Pattern::irregular ||
      access.pattern == Access::Pattern::scattered) {
    of = access.address;
    return;
  }
  const u64 stride = footprint.piece(1, 0).address - address_of(access.first);
  for (unsigned lane = 0; lane < row_lanes; ++lane)
    of[lane] = address_of(access.first) + lane * stride;
}

timing::LdsCycles lds_cycles_of(const Wave& wave, const LaneAddresses& addresses, bool is_store) {
  timing::LdsAccess access{.dwords = static_cast<unsigned>(divide_up(addresses.bytes, 4)),
                           .is_store = is_store};
  for (unsigned lane = 0; lane < row_lanes; ++lane) {
    const u64 offset = addresses.of[lane] - wave.memory.lds.base;
    access.lanes |= LaneMask{offset < wave.memory.lds.size} << lane;
    access.addresses[lane] = offset;
  }
  access.lanes &= addresses.lanes;
  return access.lanes != 0 ? timing::lds_cycles(access, *wave.shared.processor)
                           : timing::LdsCycles{};
}

void count_access(const Wave& wave, const Site& site, const Footprint& footprint) {
  const auto [taken, least] =
      lds_cycles_of(wave, {wave, footprint}, site.info.touch != Touch::load);
  site.counts.lds_cycles += taken;
  site.counts.least_lds_cycles += least;
  std::vector<Piece> in_memory;
  footprint.for_each_piece([&](const Piece& piece) {
    if (piece.is_in_range && !wave.memory.lds.holds(piece.address, 1)) in_memory.push_back(piece);
  });
  if (!in_memory.empty()) count_lines(site.counts, in_memory);
}

}  // namespace wavekiln::observe
