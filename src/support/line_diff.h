#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace wavekiln {

struct DiffLine {
  char mark = ' ';  // '-' if it is only in the old text, '+' if only in the new.
  std::string_view text;
};

// Every line of both, with as few marked as can be.
std::vector<DiffLine> diff_lines(std::span<const std::string_view> from,
                                 std::span<const std::string_view> to);

}  // namespace wavekiln
