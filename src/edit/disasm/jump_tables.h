// Settles the jumps whose targets are computed. Each entry of a table of distances becomes a link.
// Code that a jump indexes, such as a row of s_branch instructions, is marked as fixed. Where
// neither can be shown to cover every target, the whole object has to stay as it is.
#pragma once

#include <set>

#include "edit/disasm/code_references.h"
#include "edit/disasm/layout.h"

namespace wavekiln::disasm {

class JumpTables {
 public:
  struct Jump {
    Piece* piece;
    Address start;  // Of the code from which the jump's offsets count.
    CodeReferences::ComputedJump found;
  };

  // All other links have to be there already.
  JumpTables(Layout& layout, Dictionary& dictionary);

  void follow(std::span<const Jump> of_one_piece);

 private:
  struct Code;

  bool follow_table(const Jump& jump, Code& code);
  void fix_indexed_code(const Jump& jump, Code& code);
  [[nodiscard]] bool has_unexplained_block(const Code& code, Address from) const;

  Layout& layout_;
  Dictionary& dictionary_;
  std::set<Address> referred_to_;
};

// Marks the code between two addresses as fixed. False if they are not in one piece.
bool fix_code(Layout& layout, Address from, Address to);

}  // namespace wavekiln::disasm
