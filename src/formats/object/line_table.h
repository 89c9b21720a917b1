#pragma once

#include <cstdint>
#include <memory>

#include "support/bytes.h"
#include "wavekiln/result.h"

namespace wavekiln {

// A linked code object's DWARF lines. The bytes must outlive it. Not for several threads.
class LineTable {
 public:
  explicit LineTable(ByteView object);
  ~LineTable();

  // Code that was inlined from a header, such as HIP's, counts as the line that called it. The
  // file is empty if there is no debug information.
  [[nodiscard]] SourceLocation at(std::uint64_t address) const;

 private:
  struct Dwarf;
  std::unique_ptr<Dwarf> dwarf_;
};

}  // namespace wavekiln
