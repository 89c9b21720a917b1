#include "emu/jit/stretches.h"

#include <algorithm>

namespace wavekiln::emu::jit {
namespace {

// Each takes the worker as long as one for each of the host's vectors would.
constexpr std::size_t most_in_stretch = 3 * most_in_one_batch;

// A stretch that gives up starts again from its first segment, so it may store nothing. Its rows
// are not in memory, where a lane could be picked by its number.
bool suits_a_stretch(const Recipe& segment, unsigned lane_count) {
  const auto suits = [&](const Operation& operation) {
    if (operation.is_store || operation.form == Fusion::Form::read_lane) return false;
    if (operation.works_on_rows() && segment.outline.exec_grain != lane_count) return false;
    return !operation.goes_by_vectors();
  };
  return !segment.outline.is_loop && segment.operations.size() <= most_in_one_batch &&
         std::ranges::all_of(segment.operations, suits);
}

bool has_pull(const Recipe& segment) {
  return std::ranges::count(segment.operations, Fusion::Form::pull, &Operation::form) != 0;
}

std::span<Recipe> longest_from(std::span<Recipe> segments, unsigned lane_count) {
  std::size_t length = 0;
  for (std::size_t operations = 0; const Recipe& segment : segments) {
    operations += segment.operations.size();
    if (operations > most_in_stretch || !suits_a_stretch(segment, lane_count)) break;
    ++length;
    if (segment.outline.ends_with_branch) break;
  }
  return segments.first(length);
}

}  // namespace

void find_stretches(std::span<Recipe> segments, unsigned lane_count) {
  while (!segments.empty()) {
    const std::span<Recipe> stretch = longest_from(segments, lane_count);
    if (std::ranges::any_of(stretch, has_pull)) {
      stretch.front().outline.stretch_length = stretch.size();
      for (Recipe& member : stretch) member.outline.has_one_batch = true;
    }
    segments = segments.subspan(std::max<std::size_t>(stretch.size(), 1));
  }
}

}  // namespace wavekiln::emu::jit
