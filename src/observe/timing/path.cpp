#include "observe/timing/path.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <utility>

namespace wavekiln::timing {

const Buffer* Sample::buffer_of(std::uint64_t line) const {
  const auto found = std::ranges::upper_bound(
      buffers, line, {}, [](const Buffer& buffer) { return buffer.base + buffer.size; });
  return found != buffers.end() && found->base <= line ? &*found : nullptr;
}

void Sample::learn_sharing(std::span<const std::vector<std::uint64_t>> lines_by_unit) {
  struct Tally {
    double by_die = 0;
    double by_units = 0;
  };
  std::vector<Tally> tallies(buffers.size());
  llvm::DenseMap<std::uint64_t, std::size_t> last_unit;
  for (std::size_t unit = 0; unit < lines_by_unit.size(); ++unit) {
    for (const std::uint64_t line : lines_by_unit[unit]) {
      const auto [entry, is_new] = last_unit.try_emplace(line, unit);
      if (!is_new && std::exchange(entry->second, unit) == unit) continue;
      const Buffer* buffer = buffer_of(line);
      if (buffer == nullptr) continue;
      Tally& tally = tallies[buffer - buffers.data()];
      ++tally.by_units;
      if (is_new) ++tally.by_die;
    }
  }
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    if (const auto [by_die, by_units] = tallies[index]; by_units > 0)
      buffers[index].share = by_die / by_units;
  }
}

}  // namespace wavekiln::timing
