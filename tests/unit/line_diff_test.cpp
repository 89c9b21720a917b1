#include "support/line_diff.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <random>

namespace wavekiln {
namespace {

using Lines = std::vector<std::string_view>;

// By the textbook table.
std::size_t longest_common(const Lines& a, const Lines& b) {
  std::vector table(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i < a.size(); ++i) {
    for (std::size_t j = 0; j < b.size(); ++j)
      table[i + 1][j + 1] =
          a[i] == b[j] ? table[i][j] + 1 : std::max(table[i][j + 1], table[i + 1][j]);
  }
  return table.back().back();
}

TEST(LineDiff, HoldsBothTextsAndMarksAsLittleAsPossible) {
  std::mt19937 random(1);
  const auto random_lines = [&] {
    const std::string_view letters = std::string_view("abcdefgh").substr(0, 1 + random() % 8);
    Lines lines(random() % 25);
    for (auto& line : lines) line = letters.substr(random() % letters.size(), 1);
    return lines;
  };
  for (int round = 0; round < 3000; ++round) {
    const Lines from = random_lines();
    const Lines to = random_lines();
    Lines old_side;
    Lines new_side;
    const std::vector<DiffLine> lines = diff_lines(from, to);
    for (const auto& [mark, text] : lines) {
      if (mark != '+') old_side.push_back(text);
      if (mark != '-') new_side.push_back(text);
    }
    ASSERT_EQ(old_side, from);
    ASSERT_EQ(new_side, to);
    ASSERT_EQ(lines.size(), from.size() + to.size() - longest_common(from, to));
  }
}

}  // namespace
}  // namespace wavekiln
