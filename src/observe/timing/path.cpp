#include "observe/timing/path.h"

#include <llvm/ADT/DenseMap.h>

#include <algorithm>
#include <cmath>

namespace wavekiln::timing {
namespace {

unsigned dwords_moved(const Cost& cost) {
  const bool is_load = cost.touch == isa::Touch::load;
  for (const isa::Registers& registers : is_load ? cost.writes : cost.reads) {
    if (is_load || registers.field == isa::Field::vdata || registers.field == isa::Field::data0)
      return registers.count;
  }
  return 1;
}

void add_ideal_access(Path& path, const Cost& cost, const CardTiming& card, unsigned wave_size,
                      std::uint64_t base) {
  Access& access = path.accesses.emplace_back();
  access.bytes = 4 * dwords_moved(cost) * (cost.action == Action::scalar_memory ? 1 : wave_size);
  access.is_in_lds = cost.action == Action::lds;
  access.cycles = access.least_cycles =
      divide_up(access.bytes, access.is_in_lds ? 128 : segment_bytes);
  if (access.is_in_lds) return;
  access.lines = divide_up(access.bytes, card.line_bytes);
  for (unsigned line = 0; line < access.lines; ++line)
    path.lines.push_back(base + path.lines.size() * card.line_bytes);
}

}  // namespace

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

// At a branch it goes to whichever side has more of its count left, in proportion.
Path path_from_counts(std::span<const Cost> costs, std::span<const CountedInstruction> counts,
                      const CardTiming& card, unsigned wave_size, unsigned number) {
  std::vector<double> done(counts.size());
  const auto left = [&](std::size_t index) {
    const double wanted = index < counts.size() ? std::ceil(counts[index].count) : 0;
    return wanted > 0 ? wanted - done[index] : 0;
  };
  const auto part_left = [&](std::size_t index) {
    return left(index) > 0 ? left(index) / counts[index].count : 0;
  };
  Path path;
  for (std::size_t index = 0; left(index) > 0;) {
    ++done[index];
    path.steps.push_back(index);
    if (costs[index].has_access())
      add_ideal_access(path, costs[index], card, wave_size, std::uint64_t{number + 1} << 32);
    const int target = counts[index].target;
    const auto to = static_cast<std::size_t>(target);
    const bool is_taken =
        target >= 0 && (to <= index ? left(to) > 0 : part_left(to) > part_left(index + 1));
    index = is_taken ? to : index + 1;
  }
  return path;
}

}  // namespace wavekiln::timing
