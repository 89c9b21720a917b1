// Finds the instruction at which two runs part.
//
// Registers and order are left aside: an execution is known by its *signature*, which is its
// opcode, its constants and the values that it read and wrote. One whose signature the same wave of
// the other run has as often is *matched*. So renaming and reordering change nothing, and an edit
// leaves only itself and what depends on it unmatched:
//
//   A: v_add_u32 v1, 4, v0      B: v_mul_u32 v8, v0, v0    matched
//      v_mul_u32 v2, v0, v0        v_add_u32 v7, 8, v0     unmatched: the cause
//      v_xor_b32 v3, v1, v2        v_xor_b32 v9, v7, v8    unmatched, from an unmatched input
//
// The search goes back from the wrong store, so edits that do not lead to it are passed over.
#pragma once

#include "observe/cause/data_flow.h"

namespace wavekiln::observe {

struct Parting {
  struct Side {
    std::string instruction{};  // Empty if this run has none like it.
    SourceLocation location{};
  };

  // Something that the two instructions differ in.
  struct Difference {
    std::array<std::string, 2> names;  // Of the register in each run, or "address".
    std::optional<unsigned> lane;
    std::array<u32, 2> values;
  };

  std::array<Side, 2> sides;
  GroupId workgroup{};
  unsigned wave = 0;
  std::optional<Difference> input{};
  std::optional<Difference> result{};
  std::string remark{};
};

// The original comes first. Empty if nothing that was recorded explains the difference.
std::optional<Parting> find_first_parting(const std::array<DataFlow, 2>& flows);

}  // namespace wavekiln::observe
