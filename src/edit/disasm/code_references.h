// Finds where code holds a distance that no relocation tells of. A branch has one in its low 16
// bits. Data and far code are reached by adding one to the program counter:
//
//   a compiler's way            Tensile's way
//   s_getpc_b64 s[4:5]          s_getpc_b64 s[4:5]
//   s_add_u32   s4, s4, LOW     s_add_i32   s6, DISTANCE, 4
//   s_addc_u32  s5, s5, HIGH    s_add_u32   s4, s4, s6
//                               s_addc_u32  s5, s5, 0
//
// To cover these and their kin, the values of SGPRs are followed from each s_getpc to their uses.
#pragma once

#include <llvm/ADT/STLFunctionalExtras.h>

#include <optional>
#include <vector>

#include "edit/disasm/dictionary.h"

namespace wavekiln::disasm {

// All offsets count from the start of the code that was searched.
struct CodeReferences {
  struct Branch {
    std::uint64_t offset = 0;
    std::int64_t target = 0;
  };
  // The low literal is the distance from the end of the s_getpc to the target, negated if need be,
  // plus the addend.
  struct Address {
    std::uint64_t get_pc = 0;
    std::uint64_t low_literal = 0;
    std::optional<std::uint64_t> high_literal;  // Many add an inline 0 or -1.
    std::int64_t target = 0;
    std::int64_t addend = 0;
    bool is_negated = false;
    bool is_usual = false;  // It is made in a compiler's way.
    bool is_wide = false;   // One literal has both halves.
  };
  // A distance that no literal holds, as when it is an inline constant.
  struct Span {
    std::int64_t from = 0;
    std::int64_t to = 0;
  };
  struct Table {
    std::int64_t start = 0;
    unsigned entry_bytes = 0;
  };
  enum class Direction : std::uint8_t { forwards, backwards, either };
  // It goes to the base plus something that is known only when it runs.
  struct ComputedJump {
    std::uint64_t offset = 0;
    Span base;  // From the last place that a label could mark.
    Direction direction = Direction::forwards;
    std::optional<Table> table;  // If that something was loaded from one.
  };

  std::vector<Branch> branches;
  std::vector<Address> addresses;
  std::vector<Span> spans;
  std::vector<ComputedJump> jumps;
  // An s_getpc that is used in some other way, or a jump to an address that was made in one.
  bool has_unknown_address = false;
};

// Says whether the linker will yet fill in the field at an offset.
using IsRelocated = llvm::function_ref<bool(std::uint64_t)>;

CodeReferences find_code_references(Dictionary& dictionary, ByteView code,
                                    IsRelocated is_relocated);

}  // namespace wavekiln::disasm
