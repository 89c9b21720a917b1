// Myers' algorithm in linear space: search from both ends for a point on a shortest path of edits,
// and divide there. LLVM's longestCommonSequence keeps every step, which for a renamed register in
// a long kernel takes gigabytes.
#include "support/line_diff.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace wavekiln {
namespace {

struct Line {
  unsigned id = 0;  // The same for equal lines.
  bool* is_common = nullptr;
};
using Lines = std::span<const Line>;

// How far into the old lines each diagonal is reached with the edits made so far.
class Frontier {
 public:
  explicit Frontier(std::size_t lines) : reach_(2 * lines + 3, -1) { at(1) = 0; }

  std::ptrdiff_t& at(std::ptrdiff_t diagonal) { return reach_[reach_.size() / 2 + diagonal]; }

  std::ptrdiff_t advance(std::ptrdiff_t diagonal, const auto& from, const auto& to) {
    std::ptrdiff_t x = -1;
    const std::ptrdiff_t by_adding = at(diagonal + 1);
    const std::ptrdiff_t by_removing = at(diagonal - 1) + 1;
    if (by_adding - diagonal <= std::ssize(to)) x = by_adding;
    if (by_removing != 0 && by_removing <= std::ssize(from)) x = std::max(x, by_removing);
    if (x < 0) return -1;
    while (x < std::ssize(from) && x - diagonal < std::ssize(to) &&
           from[x].id == to[x - diagonal].id)
      ++x;
    return at(diagonal) = x;
  }

 private:
  std::vector<std::ptrdiff_t> reach_;
};

std::pair<std::size_t, std::size_t> middle_of(Lines from, Lines to) {
  const std::ptrdiff_t skew = std::ssize(from) - std::ssize(to);
  Frontier forward(2 * (from.size() + to.size()));
  Frontier backward(2 * (from.size() + to.size()));
  for (std::ptrdiff_t edits = 0;; ++edits) {
    for (std::ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const std::ptrdiff_t x = forward.advance(diagonal, from, to);
      const std::ptrdiff_t back = backward.at(skew - diagonal);
      if (edits > 0 && x >= 0 && back >= 0 && x + back >= std::ssize(from))
        return {x, x - diagonal};
    }
    for (std::ptrdiff_t diagonal = -edits; diagonal <= edits; diagonal += 2) {
      const std::ptrdiff_t back =
          backward.advance(diagonal, std::views::reverse(from), std::views::reverse(to));
      const std::ptrdiff_t x = forward.at(skew - diagonal);
      if (edits > 0 && x >= 0 && back >= 0 && x + back >= std::ssize(from))
        return {x, x - (skew - diagonal)};
    }
  }
}

void mark_common(Lines from, Lines to) {
  const auto match = [](const Line& a, const Line& b) {
    return a.id == b.id && (*a.is_common = *b.is_common = true);
  };
  while (!from.empty() && !to.empty() && match(from.front(), to.front())) {
    from = from.subspan(1);
    to = to.subspan(1);
  }
  while (!from.empty() && !to.empty() && match(from.back(), to.back())) {
    from = from.first(from.size() - 1);
    to = to.first(to.size() - 1);
  }
  if (from.empty() || to.empty()) return;
  const auto [x, y] = middle_of(from, to);
  mark_common(from.first(x), to.first(y));
  mark_common(from.subspan(x), to.subspan(y));
}

}  // namespace

std::vector<DiffLine> diff_lines(std::span<const std::string_view> from,
                                 std::span<const std::string_view> to) {
  struct Text {
    std::string_view line;
    bool is_common = false;
  };
  std::vector<Text> old_text(from.begin(), from.end());
  std::vector<Text> new_text(to.begin(), to.end());
  std::unordered_map<std::string_view, unsigned> in_old;
  std::unordered_map<std::string_view, unsigned> in_both;
  for (const std::string_view line : from) in_old.try_emplace(line, in_old.size());
  for (const std::string_view line : to) {
    if (const auto found = in_old.find(line); found != in_old.end()) in_both.insert(*found);
  }
  // A line that only one side has cannot be common, and most edited lines are such.
  const auto candidates = [&](std::vector<Text>& text) {
    std::vector<Line> lines;
    for (auto& [line, is_common] : text) {
      if (const auto found = in_both.find(line); found != in_both.end())
        lines.push_back({found->second, &is_common});
    }
    return lines;
  };
  mark_common(candidates(old_text), candidates(new_text));

  std::vector<DiffLine> lines;
  for (auto a = old_text.begin(), b = new_text.begin();; ++a, ++b) {
    for (; a != old_text.end() && !a->is_common; ++a) lines.push_back({'-', a->line});
    for (; b != new_text.end() && !b->is_common; ++b) lines.push_back({'+', b->line});
    if (a == old_text.end()) return lines;
    lines.push_back({' ', a->line});
  }
}

}  // namespace wavekiln
