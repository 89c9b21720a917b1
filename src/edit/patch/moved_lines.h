// Finds the source line of each instruction of an edited object, by matching its functions against
// the ones that they were made from.
#pragma once

#include <span>

#include "edit/disasm/dictionary.h"
#include "edit/patch/replacement.h"
#include "formats/object/line_table_writer.h"

namespace wavekiln {

struct MovedLines {
  std::vector<LineRow> rows;  // Empty if there was no debug information.
  bool are_in_place = true;   // Then the old object's own is still true.
};

Result<MovedLines> follow_lines(const CodeObject& old, const CodeObject& edited,
                                std::span<const Replacement* const> edits,
                                disasm::Dictionaries& dictionaries);

}  // namespace wavekiln
