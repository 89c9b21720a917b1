#include "observe/statistics.h"

namespace wavekiln::observe {
namespace {

void keep_distinct(std::vector<u64>& values) {
  std::ranges::sort(values);
  values.erase(std::ranges::unique(values).begin(), values.end());
}

// In a cycle, LDS serves as many neighbouring lanes as could fill its banks. A bank gives one
// dword, to any number of them.
void count_cycles(Counts& counts, const std::vector<Piece>& pieces, unsigned dwords,
                  unsigned banks) {
  const unsigned lanes_per_cycle = banks / std::bit_ceil(dwords);
  std::vector<u64> wanted;
  for (auto piece = pieces.begin(); piece != pieces.end();) {
    wanted.clear();
    for (const unsigned turn = piece->lane / lanes_per_cycle;
         piece != pieces.end() && piece->lane / lanes_per_cycle == turn; ++piece) {
      wanted.push_back(piece->address / 4);
    }
    keep_distinct(wanted);
    std::array<u8, 64> in_bank{};
    for (const u64 dword : wanted) ++in_bank[dword % banks];
    counts.lds_cycles += std::ranges::max(in_bank);
    ++counts.least_lds_cycles;
  }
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

void count_access(const Wave& wave, const Site& site, const Footprint& footprint) {
  std::vector<Piece> in_lds;
  std::vector<Piece> in_memory;
  footprint.for_each_piece([&](const Piece& piece) {
    if (piece.is_in_range)
      (wave.memory.lds.holds(piece.address, 1) ? in_lds : in_memory).push_back(piece);
  });
  count_cycles(site.counts, in_lds, footprint.dwords(),
               wave.shared.processor->family == Family::cdna4 ? 64 : 32);
  if (!in_memory.empty()) count_lines(site.counts, in_memory);
}

}  // namespace wavekiln::observe
