// The part of the code that a trace shows.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "wavekiln/result.h"

namespace wavekiln::observe {

// "0x40-0x80" for offsets in a function, or "kernel.hip:10-14" for lines. Both ends are included.
struct CodeRange {
  std::optional<std::string> file;
  std::uint64_t first = 0;
  std::uint64_t last = UINT64_MAX;

  static std::optional<CodeRange> parse(std::string_view text);
  [[nodiscard]] bool holds(std::uint64_t offset, const SourceLocation& location) const;
};

}  // namespace wavekiln::observe
