#pragma once

#include <cstdint>
#include <span>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

// It holds from its address up to the next row's. Line 0 says that the code has none.
struct LineRow {
  std::uint64_t address = 0;
  SourceLocation location{};
};

// Adds a DWARF line table, and the one unit that leads to it, to a linked object that has no debug
// information. The rows are in order of address, and the last only marks the end.
Bytes with_line_table(ByteView object, std::span<const LineRow> rows);

}  // namespace wavekiln
