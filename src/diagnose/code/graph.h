// The control-flow graph of a kernel and of the functions that it is seen to call.
#pragma once

#include <llvm/ADT/SmallVector.h>

#include "diagnose/code/fault.h"

namespace wavekiln::code {

using BlockIndex = std::uint32_t;

struct Block {
  Place begin = 0;
  Place end = 0;
  llvm::SmallVector<BlockIndex, 2> successors;  // After a call, the callee.
  // Some way out is not among the successors: the program ends, or goes where it cannot be
  // followed.
  bool has_other_exit = false;
  bool ends_in_call = false;
  // Control comes here from somewhere that is no block's end: from the launch, a return, or a call
  // through a pointer.
  bool is_entry = false;
  bool starts_kernel = false;
  bool follows_call = false;  // Or is reached by one through a pointer.
};

struct Graph {
  const Text& text;
  std::vector<Block> blocks;     // By address.
  bool has_unseen_call = false;  // One whose target could not be told.
  Kinds kinds = 0;               // Of all its instructions.

  // Calls visit(place, op) for each instruction.
  void for_each_in(const Block& block, auto visit) const {
    for (Place place = block.begin; place < block.end; place += text[place].words)
      visit(place, text[place]);
  }
  void for_each(auto visit) const {
    for (const Block& block : blocks) for_each_in(block, visit);
  }

  [[nodiscard]] const Block& block_holding(Place place) const;
};

// Reports the paths that leave the code.
Graph follow(Text& text, std::span<const Place> entries, Faults& faults);

// The same, with those of the sorted `functions` that an unseen call may lead to. Unoptimised code
// spills the address of a function that it calls by name, so these are the ones whose address it
// copies, or if there are none, all.
Graph follow_with_guesses(Text& text, std::span<const Place> entries,
                          std::span<const Place> functions, Faults& faults);

}  // namespace wavekiln::code
