// The comments of `disasm --annotate`: offsets, live registers and source lines.
#pragma once

#include "edit/disasm/piece_text.h"
#include "formats/object/line_table.h"

namespace wavekiln {

class Annotator {
 public:
  // `outline` is the object's.
  Annotator(CodeObject object, const disasm::Outline& outline);

  disasm::Comments operator()(const disasm::Piece& piece) const;

 private:
  CodeObject object_;
  LineTable lines_;
  bool is_wave32_;
  std::unordered_map<std::string_view, std::uint64_t> addresses_;
};

}  // namespace wavekiln
